package web

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var static embed.FS

func endpoints() map[string]endpoint {
	return map[string]endpoint{
		"GET /api/choices":              listChoices,
		"GET /api/status":               listStatuses,
		"POST /api/retry":               retryStopped,
		"GET /api/tasks":                listTasks,
		"POST /api/tasks":               withBody(startTask),
		"POST /api/tasks/{run}/runs":    withBody(send),
		"POST /api/tasks/{run}/cancel":  stopTask,
		"POST /api/tasks/{run}/retry":   retry,
		"GET /api/tasks/{run}/rivals":   compare,
		"POST /api/messages/preview":    withBody(previewMessage),
		"GET /api/tasks/{run}/diff":     showDiff,
		"GET /api/tasks/{run}/changes":  showChanges,
		"POST /api/tasks/{run}/land":    withBody(land),
		"POST /api/tasks/{run}/apply":   apply,
		"POST /api/tasks/{run}/discard": discard,
		"GET /api/runs/{run}/events":    earlierEvents,
		"POST /api/runs/{run}/cancel":   cancel,
		"POST /api/runs/{run}/resend":   resend,
		"POST /api/runs/{run}/answer":   withBody(decide),
		"POST /api/references":          withBody(previewReference),

		"POST /api/switches":         withBody(switchTask),
		"POST /api/switches/preview": withBody(previewSwitch),
		"GET /api/checkpoints/{id}":  showCheckpoint,
		"GET /api/sessions":          listSessions,
		"GET /api/sessions/{id}":     showSession,

		"GET /api/tickets":          listTickets,
		"POST /api/tickets/consume": withBody(consumeTicket),
		"GET /api/usage":            listUsage,

		"GET /api/harnesses":                listHarnesses,
		"GET /api/backends":                 listBackends,
		"POST /api/backends":                withBody(addBackend),
		"GET /api/backends/{name}":          showBackend,
		"PUT /api/backends/{name}":          withBody(editBackend),
		"DELETE /api/backends/{name}":       removeBackend,
		"POST /api/backends/{name}/default": makeDefault,
		"GET /api/backends/{name}/models":   listModels,
		"PUT /api/backends/{name}/model":    withBody(useModel),

		"GET /api/accounts":                          listAccounts,
		"POST /api/accounts":                         withBody(addAccount),
		"POST /api/accounts/{harness}/{name}/use":    useAccount,
		"GET /api/accounts/{harness}/{name}/warning": warnOfRemoval,
		"DELETE /api/accounts/{harness}/{name}":      removeAccount,

		"GET /api/servers":                listServers,
		"POST /api/servers":               withBody(addServer),
		"PUT /api/servers/{name}":         withBody(enableServer),
		"PUT /api/servers/{name}/command": withBody(editServer),
		"DELETE /api/servers/{name}":      withBody(removeServer),

		"GET /api/skills":           listSkills,
		"POST /api/skills":          withBody(addSkill),
		"PUT /api/skills/{name}":    withBody(enableSkill),
		"DELETE /api/skills/{name}": withBody(removeSkill),
	}
}

func (s *Server) routes(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	files, _ := fs.Sub(static, "static") // the name is valid
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /styles.css", serveStyles)
	mux.HandleFunc("GET /api/tasks/{run}/stream", s.stream)
	for pattern, e := range endpoints() {
		mux.Handle(pattern, s.handle(ctx, e))
	}
	return mux
}
