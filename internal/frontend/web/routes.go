package web

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var static embed.FS

func endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/choices":              listChoices,
		"GET /api/tasks":                listTasks,
		"POST /api/tasks":               with(send),
		"POST /api/tasks/{run}/runs":    with(send),
		"POST /api/tasks/{run}/cancel":  stopTask,
		"POST /api/messages/preview":    with(previewMessage),
		"GET /api/tasks/{run}/diff":     showDiff,
		"POST /api/tasks/{run}/apply":   apply,
		"POST /api/tasks/{run}/discard": discard,
		"GET /api/runs/{run}/events":    earlierEvents,
		"POST /api/runs/{run}/cancel":   cancel,
		"POST /api/runs/{run}/answer":   with(decide),
		"POST /api/references":          with(previewReference),

		"POST /api/switches":         with(switchTask),
		"POST /api/switches/preview": with(previewSwitch),
		"GET /api/checkpoints/{id}":  showCheckpoint,
		"GET /api/sessions":          listSessions,
		"GET /api/sessions/{id}":     showSession,

		"GET /api/tickets":          listTickets,
		"POST /api/tickets/consume": with(consumeTicket),
		"GET /api/usage":            listUsage,

		"GET /api/harnesses":              listHarnesses,
		"GET /api/backends":               listBackends,
		"POST /api/backends":              with(addBackend),
		"DELETE /api/backends/{name}":     removeBackend,
		"GET /api/backends/{name}/models": listModels,
		"PUT /api/backends/{name}/model":  with(useModel),

		"GET /api/accounts":                       listAccounts,
		"POST /api/accounts":                      with(addAccount),
		"POST /api/accounts/{harness}/{name}/use": useAccount,
		"DELETE /api/accounts/{harness}/{name}":   removeAccount,

		"GET /api/servers":           listServers,
		"POST /api/servers":          with(addServer),
		"PUT /api/servers/{name}":    with(enableServer),
		"DELETE /api/servers/{name}": with(removeServer),

		"GET /api/skills":        listSkills,
		"POST /api/skills":       with(addSkill),
		"PUT /api/skills/{name}": with(enableSkill),
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	files, _ := fs.Sub(static, "static") // the name is valid
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /api/tasks/{run}/stream", s.stream)
	for pattern, e := range endpoints() {
		mux.Handle(pattern, s.handle(e))
	}
	return mux
}
