package acpserver

import (
	"slices"

	"handoff/internal/access"
	"handoff/internal/plumbing/jsonrpc"
	"handoff/internal/task"
)

// The options of a session.
const (
	modelOption  = "model"
	accessOption = "access"
)

// choices returns what a session can be set to, as options and also in the form that
// older clients know.
func choices(service *task.Service, w *task.Window) object {
	current, err := service.BackendOf(w)
	backends, _ := service.UsableBackends() // the next message reports a broken config
	if err == nil && !slices.ContainsFunc(backends, func(b task.Backend) bool { return b.Name == current.Name }) {
		backends = append(backends, current)
	}
	var models, modes []object
	modelChoice := object{"id": modelOption, "name": "Backend", "category": "model", "type": "select", "currentValue": current.Name}
	accessChoice := object{"id": accessOption, "name": "Access", "category": "mode", "type": "select", "currentValue": w.Access}
	var modelValues, accessValues []object
	for _, b := range backends {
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
func (s *server) choose(service *task.Service, p params) (any, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	w, err := window(service, p.Session)
	if err != nil {
		return nil, err
	}
	switch p.Option {
	case modelOption:
		b, err := service.Backend(p.Value)
		if err != nil {
			return nil, err
		}
		w.Pick = b.Name
	case accessOption:
		if w.Access, err = access.Parse(p.Value); err != nil {
			return nil, task.Refusal{Err: err}
		}
	default:
		return nil, task.Refuse("unknown option %q: use %s or %s", p.Option, modelOption, accessOption)
	}
	result := object{"configOptions": choices(service, w)["configOptions"]}
	return jsonrpc.Followed{Result: result, Then: func() { s.offerCommands(service, w) }}, service.SaveWindow(w)
}

// offerCommands names /switch, and the commands of the session's harness.
func (s *server) offerCommands(service *task.Service, w *task.Window) {
	commands := []object{{"name": "switch", "description": "Move this task to another backend", "input": object{"hint": task.SwitchArguments}}}
	if b, err := service.BackendOf(w); err == nil {
		for _, own := range b.Harness.SlashCommands {
			command := object{"name": own.Name, "description": own.Summary}
			if own.Argument != "" {
				command["input"] = object{"hint": own.Argument}
			}
			commands = append(commands, command)
		}
	}
	s.update(w.ID, "available_commands_update", object{"availableCommands": commands})
}

// showBackend tells the client where a switch or a failover has taken a session.
func (s *server) showBackend(service *task.Service, session string) {
	if w, err := window(service, session); err == nil {
		s.update(session, "config_option_update", object{"configOptions": choices(service, w)["configOptions"]})
		s.offerCommands(service, w)
	}
}
