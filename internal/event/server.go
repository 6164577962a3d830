package event

// A Server is what is known of one of the user's MCP servers in one session.
type Server struct {
	Name    string       `json:"name"`
	Entry   string       `json:"entry"` // the id of the entry that it came from
	Status  ServerStatus `json:"status"`
	Tools   []string     `json:"tools,omitempty"`   // where the harness reports them
	Problem string       `json:"problem,omitempty"` // why it failed, where the harness says
}

// A ServerStatus is the last known state of an MCP server.
type ServerStatus string

// The statuses of an MCP server.
const (
	Configured   ServerStatus = "configured"  // no session is known to have used it
	Unsupported  ServerStatus = "unsupported" // the harness cannot use it
	Passed       ServerStatus = "passed"      // the session was given it, and has not reported its state
	Connected    ServerStatus = "connected"
	ServerFailed ServerStatus = "failed"
)
