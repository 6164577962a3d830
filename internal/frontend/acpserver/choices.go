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

// sessionOptions returns a session's backend and access, with their possible values. It
// gives them as config options, and also as the models and modes that older clients use.
func sessionOptions(svc *service.Service, c *chat.Conversation) object {
	current, err := chat.BackendOf(svc, c)
	var models, modes []object
	modelChoice := object{"id": modelOption, "name": "Backend", "category": "model", "type": "select", "currentValue": current.Name}
	accessChoice := object{"id": accessOption, "name": "Access", "category": "mode", "type": "select", "currentValue": c.Access}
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
		"modes":         object{"currentModeId": c.Access, "availableModes": modes},
	}
}

// setOption sets an option. It applies from the next message.
func (s *server) setOption(svc *service.Service, p params) (any, error) {
	s.conversationMu.Lock()
	defer s.conversationMu.Unlock()
	c, err := openSession(svc, p.Session)
	if err != nil {
		return nil, err
	}
	switch p.Option {
	case modelOption:
		b, err := backend.Find(svc, p.Value)
		if err != nil {
			return nil, err
		}
		c.NextBackend = b.Name
	case accessOption:
		if c.Access, err = access.Parse(p.Value); err != nil {
			return nil, refusal.Error{Err: err}
		}
	default:
		return nil, refusal.Errorf("unknown option %q: use %s or %s", p.Option, modelOption, accessOption)
	}
	result := object{"configOptions": sessionOptions(svc, c)["configOptions"]}
	return jsonrpc.ResultWithCallback{Result: result, AfterSend: func() { s.sendCommands(svc, c) }}, chat.Save(svc, c)
}

// sendCommands tells the client which slash commands the session has.
func (s *server) sendCommands(svc *service.Service, c *chat.Conversation) {
	b, _ := chat.BackendOf(svc, c) // without a backend there is still /switch
	var commands []object
	for _, slash := range chat.Commands(b) {
		command := object{"name": slash.Name, "description": slash.Summary}
		if slash.Argument != "" {
			command["input"] = object{"hint": slash.Argument}
		}
		commands = append(commands, command)
	}
	s.update(c.ID, "available_commands_update", object{"availableCommands": commands})
}

// sendBackend tells the client the session's backend, which a switch or a failover may
// have changed.
func (s *server) sendBackend(svc *service.Service, session string) {
	if c, err := openSession(svc, session); err == nil {
		s.update(session, "config_option_update", object{"configOptions": sessionOptions(svc, c)["configOptions"]})
		s.sendCommands(svc, c)
	}
}
