package manage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/access"
	"handoff/internal/backend"
	"handoff/internal/config"
	"handoff/internal/harness"
	"handoff/internal/harness/all"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/run"
	"handoff/internal/store"
)

// A NewBackend is a backend to add. If its type is empty, the config's default type is
// used.
type NewBackend struct {
	config.Backend
	// URL is the address of another server that speaks the harness's protocol. KeyVariable
	// is the name of the user's environment variable that holds the key.
	URL, KeyVariable string
	// AskLogin asks the user whether their login may be sent to a host that has no key.
	// It is nil if nobody can be asked.
	AskLogin func(harnessTitle, host string) bool
}

// AddBackend appends a backend to the config.
func (m Manager) AddBackend(b NewBackend) error {
	if err := access.PersonOnly("change backends"); err != nil {
		return err
	}
	// The name is also used in the name of a skill, and as an argument of `handoff models`.
	if b.Name == "" || b.Name == "use" || b.Name[0] == '-' || b.Name[0] == '.' || strings.ContainsFunc(b.Name, invalidInName) {
		return refusal.Errorf("%q cannot name a backend\nUse letters and digits, joined by - or _.", b.Name)
	}
	h, err := findHarness(cmp.Or(b.Type, all.Defaults().Type))
	if err != nil {
		return err
	}
	b.Type = h.Type
	if len(h.Command)+len(b.Command) == 0 && !h.Internal {
		return refusal.Errorf("type %s needs a command\nGive it after --.", h.Type)
	}
	if err := b.setEndpointEnv(h); err != nil {
		return err
	}
	var warnings []error
	if b.withholdLogin(h) {
		warnings = append(warnings, errDummyKey(b.Name))
	}
	added := backend.Backend{Backend: b.Backend, Harness: h}
	if b.Inherits() && !added.IsUsersOwn() {
		return errInheritsAndOwn()
	}
	if _, err := backend.ChooseAccount(m.service, nil, added, ""); err != nil {
		return err
	}
	if err := m.editor().Add(b.Backend); err != nil {
		return err
	}
	if err := added.CheckModel(b.Model); err != nil {
		warnings = append(warnings, err)
	}
	for _, warning := range append(warnings, added.Warnings(m.service.Settings())...) {
		m.service.Warn(warning.Error())
	}
	return nil
}

// dummyKey is sent to a server that has no key, so that the user's login is not.
const dummyKey = "none"

func errDummyKey(name string) error {
	return fmt.Errorf("backend %q has no key, so it is given a dummy one to keep your login from that server\nTo send a key, add it with --key-env; to send your login, with --login.", name)
}

func errInheritsAndOwn() error {
	return refusal.Errorf("--inherit-env takes the server and its key from your shell\nLeave out either it, or the backend's own.")
}

func errLoginAndKey() error {
	return refusal.Errorf("both --login and --key-env say what the server is sent\nGive only one.")
}

// withholdLogin settles whether a server without a key gets the user's login, and asks if
// it can. Unless the user agrees, a server given by URL gets a dummy key instead. The
// result reports whether that was done without asking.
func (b *NewBackend) withholdLogin(h *harness.Harness) (unasked bool) {
	added := backend.Backend{Backend: b.Backend, Harness: h}
	if !added.ExposesLogin() {
		return false
	}
	switch {
	case b.AskLogin == nil && b.URL == "":
		return false
	case b.AskLogin != nil && b.AskLogin(h.Title, added.OtherHost()):
		b.Login = true
		return false
	}
	b.Env[h.Endpoint.Key] = dummyKey
	return b.AskLogin == nil
}

func invalidInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
}

// setEndpointEnv stores URL and KeyVariable in b.Env, under the variable names that the
// harness uses.
func (b *NewBackend) setEndpointEnv(h *harness.Harness) error {
	name := strings.Trim(b.KeyVariable, "${} \t\r\n")
	switch {
	case b.URL == "" && name == "":
		return nil
	case b.Login && name != "":
		return errLoginAndKey()
	case h.Endpoint == nil:
		return refusal.Errorf("%s takes its server from its own settings\nSet it there, or give its variables with --env.", h.Title)
	case name != "" && !isVariableName(name):
		return refusal.Errorf("--key-env takes the name of a variable, such as KIMI_API_KEY, and not the key\nKeep the key in that variable.")
	case b.URL != "" && (!strings.HasPrefix(b.URL, "http://") && !strings.HasPrefix(b.URL, "https://") || strings.ContainsAny(b.URL, "@ ")):
		return refusal.Errorf("--url must begin with http:// or https://, and hold no password\nGive the key with --key-env.")
	}
	env := map[string]string{}
	if b.URL != "" {
		env[h.Endpoint.URL] = b.URL
	}
	if name != "" {
		env[h.Endpoint.Key] = "${" + name + "}"
	}
	maps.Copy(env, b.Env)
	b.Env = env
	return nil
}

// isVariableName reports whether name is that of an environment variable, and not a key
// that was pasted in its place. Some keys are only capitals and digits too. So a name that
// is not set must also read like one: words, with few digits.
func isVariableName(name string) bool {
	const digits = "0123456789"
	if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"+digits) != "" || strings.IndexAny(name, digits) == 0 {
		return false
	}
	if config.ShellValue(name) != "" {
		return true
	}
	longestWord, digitCount := 0, 0
	for word := range strings.SplitSeq(name, "_") {
		longestWord = max(longestWord, len(word))
	}
	for _, digit := range digits {
		digitCount += strings.Count(name, string(digit))
	}
	if config.IsCredential(strings.TrimRight(name, "_"+digits)) {
		return longestWord < 20 && digitCount <= 6
	}
	return longestWord < 12 && digitCount <= 2
}

// MakeDefault makes a backend the one that gets a task which names none.
func (m Manager) MakeDefault(name string) error {
	if err := access.PersonOnly("change backends"); err != nil {
		return err
	}
	b, err := backend.Find(m.service, cmp.Or(name, " "))
	if err != nil {
		return err
	}
	return m.editor().MakeDefault(b.Name)
}

// RemoveBackend removes a backend from the config.
func (m Manager) RemoveBackend(name string) error {
	if err := access.PersonOnly("change backends"); err != nil {
		return err
	}
	b, err := backend.Find(m.service, cmp.Or(name, " "))
	if err != nil {
		return err
	}
	if err := m.checkNotInUse("backend "+b.Name, func(r *store.Run) bool { return r.Backend == b.Name }); err != nil {
		return err
	}
	editor := m.editor()
	if err := editor.Remove(b.Name); err != nil || editor.First != b.Name {
		return err
	}
	if next, err := backend.Find(m.service.Fresh(func(string) {}), ""); err == nil {
		m.service.Warn("the default backend is now " + next.Name)
	}
	return nil
}

func (m Manager) editor() config.Editor {
	first, _ := backend.Find(m.service, "") // if no backend is usable, the order is not changed
	return config.Editor{Path: m.service.Home.Config(), Defaults: all.Defaults(), First: first.Name}
}

// checkNotInUse returns an error if uses is true for a run in progress. what names the
// thing in use.
func (m Manager) checkNotInUse(what string, uses func(*store.Run) bool) error {
	st, err := m.service.Store()
	if err != nil {
		return err
	}
	_ = run.Sweep(st) // a run that cannot be ended counts as in progress
	runs, err := st.Live()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(runs, uses); i >= 0 {
		return fmt.Errorf("%s is in use by %s, which is still %s\nWait for it with `handoff wait %[2]s`, or stop it with `handoff cancel %[2]s`.", what, runs[i].ID, runs[i].Status)
	}
	return nil
}
