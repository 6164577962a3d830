package manage

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/price"
)

// BackendSettings is the part of a backend that a form can edit, as the config has it
// written. It never holds a key.
type BackendSettings struct {
	Description string       `json:"description"`
	Model       string       `json:"model"`
	URL         string       `json:"url"`
	KeyVariable string       `json:"key_variable"` // the user's variable that holds the key
	Login       bool         `json:"login"`
	InheritEnv  *bool        `json:"inherit_env"` // nil if the config does not say
	Price       *price.Rates `json:"price"`
}

// hidden stands for a value that may hold a credential. An edit that keeps it changes nothing.
const hidden = "(as in the config)"

// BackendSettings returns the settings of a backend in the config.
func (m Manager) BackendSettings(name string) (BackendSettings, error) {
	b, err := backend.Find(m.service, cmp.Or(name, " "))
	if err != nil {
		return BackendSettings{}, err
	}
	return m.settingsOf(b), nil
}

func (m Manager) settingsOf(b backend.Backend) BackendSettings {
	c := m.service.Settings()
	s := BackendSettings{Description: c.Written(b.Name, "description"), Model: c.Written(b.Name, "model"), Login: b.Login, InheritEnv: b.InheritEnv, Price: b.Price}
	if b.Harness.Endpoint == nil {
		return s
	}
	s.URL = c.Written(b.Name, "env", b.Harness.Endpoint.URL)
	if strings.ContainsAny(s.URL, "@?") {
		s.URL = hidden
	}
	switch key, source := c.Written(b.Name, "env", keyVariableOf(b)), b.Source(keyVariableOf(b)); key {
	case "", dummyKey:
	case "${" + source + "}":
		s.KeyVariable = source
	default:
		s.KeyVariable = hidden
	}
	return s
}

// keyVariableOf returns the harness's variable in which b has its key, or would have it.
func keyVariableOf(b backend.Backend) string {
	names := []string{b.Harness.Endpoint.Key}
	if b.Harness.Accounts != nil {
		names = append(names, b.Harness.Accounts.KeyVars...)
	}
	hasKey := func(name string) bool { return b.Env[name] != "" || b.Source(name) != "" }
	return names[max(0, slices.IndexFunc(names, hasKey))]
}

// EditBackend changes the settings that differ from those of BackendSettings, and leaves
// the rest of the config as it is written.
func (m Manager) EditBackend(name string, s BackendSettings) error {
	if err := access.PersonOnly("change backends"); err != nil {
		return err
	}
	b, err := backend.Find(m.service, cmp.Or(name, " "))
	if err != nil {
		return err
	}
	old := m.settingsOf(b)
	if s.Model != "" && s.Model != old.Model && b.Harness.FixedModel {
		return errFixedModel(b)
	}
	changes := []config.Setting{{Keys: []string{"model"}, Value: s.Model}, {Keys: []string{"description"}, Value: s.Description}}
	if !reflect.DeepEqual(s.Price, old.Price) {
		changes = append(changes, config.PriceSettings(s.Price)...)
	}
	var warnings []error
	if s.URL != old.URL || s.KeyVariable != old.KeyVariable || s.Login != old.Login || !reflect.DeepEqual(s.InheritEnv, old.InheritEnv) {
		endpoint, gotDummyKey, err := endpointChanges(b, old, s)
		if err != nil {
			return err
		}
		changes = append(changes, endpoint...)
		if gotDummyKey {
			warnings = append(warnings, errDummyKey(b.Name))
		}
	}
	if err := m.editor().Update(b.Name, changes); err != nil {
		return err
	}
	fresh := m.service.Fresh(func(string) {})
	if b, err = backend.Find(fresh, b.Name); err != nil {
		return err
	}
	for _, warning := range slices.Concat(warnings, b.Warnings(fresh.Settings()), []error{b.CheckModel(b.Model)}) {
		if warning != nil {
			m.service.Warn(warning.Error())
		}
	}
	return nil
}

// endpointChanges returns the settings that choose b's server and what it is sent, under
// the same rules as for a new backend.
func endpointChanges(b backend.Backend, old, s BackendSettings) (changes []config.Setting, gotDummyKey bool, err error) {
	if s.Login && s.KeyVariable != "" {
		return nil, false, errLoginAndKey()
	}
	login, inherit := "", ""
	if s.Login {
		login = "true"
	}
	if s.InheritEnv != nil {
		inherit = strconv.FormatBool(*s.InheritEnv)
	}
	if inherit == "true" && s.URL+s.KeyVariable != "" {
		return nil, false, errInheritsAndOwn()
	}
	changes = []config.Setting{{Keys: []string{"login"}, Value: login}, {Keys: []string{"inherit_env"}, Value: inherit}}

	var entered NewBackend // only what is new has to be checked
	if s.URL != old.URL {
		entered.URL = s.URL
	}
	if s.KeyVariable != old.KeyVariable {
		entered.KeyVariable = s.KeyVariable
	}
	if err := entered.setEndpointEnv(b.Harness); err != nil || b.Harness.Endpoint == nil {
		return changes, false, err
	}
	endpoint, keyVariable := b.Harness.Endpoint, keyVariableOf(b)
	env := maps.Clone(b.Env)
	if s.URL != old.URL {
		env[endpoint.URL] = s.URL
		changes = append(changes, config.Setting{Keys: []string{"env", endpoint.URL}, Value: s.URL})
	}
	if s.KeyVariable != "" && s.KeyVariable == old.KeyVariable {
		return changes, false, nil
	}
	key := entered.Env[endpoint.Key]
	delete(env, keyVariable)
	keyless := backend.Backend{Backend: config.Backend{Env: env, Args: b.Args, Login: s.Login}, Harness: b.Harness}
	keepsDummy := b.Env[keyVariable] == dummyKey && s.URL != "" && !s.Login
	if key == "" && (keepsDummy || keyless.ExposesLogin()) {
		key, gotDummyKey = dummyKey, !keepsDummy
	}
	return append(changes, config.Setting{Keys: []string{"env", keyVariable}, Value: key}), gotDummyKey, nil
}

func errFixedModel(b backend.Backend) error {
	return refusal.Errorf("%s takes its model from its own settings\nChange it there.", b.Harness.Title)
}
