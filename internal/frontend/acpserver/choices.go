package acpserver

import (
	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/chat"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/service"
)

// The options of a session.
const (
	modelOption  = "model"
	accessOption = "access"
)

// choices returns what a session can be set to, as options and also in the form that
// older clients know.
func choices(svc *service.Service, w *chat.Conversation) object {
	current, err := chat.BackendOf(svc, w)
	var models, modes []object
	modelChoice := object{"id": modelOption, "name": "Backend", "category": "model", "type": "select", "currentValue": current.Name}
	accessChoice := object{"id": accessOption, "name": "Access", "category": "mode", "type": "select", "currentValue": w.Access}
	var modelValues, accessValues []object
	for _, b := range chat.Choices(svc, current) {
		models = append(models, object{"modelId": b.Name, "name": b.Name, "description": b.About()})
		modelValues = append(modelValues, object{"value": b.Name, "name": b.Name, "description": b.About()})
	}
	for _, level := range access.Levels {
		about := "This backend cannot enforce it."
		if err == nil && current.Harness.Access[level].Summary != "" {
			about = current.Harness.Access[level].Summary
		}
		modes = append(modes, object{"id": level, "name": level, "description": about})
		accessValues = append(accessValues, object{"value": level, "name": level, "description": about})
	}
	modelChoice["options"], accessChoice["options"] = modelValues, accessValues
	return object{
		"configOptions": []object{modelChoice, accessChoice},
		"models":        object{"currentModelId": current.Name, "availableModels": models},
		"modes":         object{"currentModeId": w.Access, "availableModes": modes},
	}
}

// choose sets an option, which holds from the next message.
func (s *server) choose(svc *service.Service, p params) (any, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	w, err := window(svc, p.Session)
	if err != nil {
		return nil, err
	}
	switch p.Option {
	case modelOption:
		b, err := backend.Find(svc, p.Value)
		if err != nil {
			return nil, err
		}
		w.NextBackend = b.Name
	case accessOption:
		if w.Access, err = access.Parse(p.Value); err != nil {
			return nil, refusal.Error{Err: err}
		}
	default:
		return nil, refusal.Errorf("unknown option %q: use %s or %s", p.Option, modelOption, accessOption)
	}
	result := object{"configOptions": choices(svc, w)["configOptions"]}
	return jsonrpc.ResultWithCallback{Result: result, AfterSend: func() { s.offerCommands(svc, w) }}, chat.Save(svc, w)
}

// offerCommands names /switch, and the commands of the session's harness.
func (s *server) offerCommands(svc *service.Service, w *chat.Conversation) {
	b, _ := chat.BackendOf(svc, w) // without a backend there is still /switch
	var commands []object
	for _, c := range chat.Commands(b) {
		command := object{"name": c.Name, "description": c.Summary}
		if c.Argument != "" {
			command["input"] = object{"hint": c.Argument}
		}
		commands = append(commands, command)
	}
	s.update(w.ID, "available_commands_update", object{"availableCommands": commands})
}

// showBackend tells the client where a switch or a failover has taken a session.
func (s *server) showBackend(svc *service.Service, session string) {
	if w, err := window(svc, session); err == nil {
		s.update(session, "config_option_update", object{"configOptions": choices(svc, w)["configOptions"]})
		s.offerCommands(svc, w)
	}
}
