package config

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// However the includes are nested, the result is that of applying each file's
// settings in turn, includes first.
func TestMergeIsAssignmentInOrder(t *testing.T) {
	seedRapid()
	dir := t.TempDir()
	letter, word := rapid.StringMatching("[a-d]"), rapid.StringMatching("[a-z0-9]{1,4}")
	rapid.Check(t, func(t *rapid.T) {
		var order []string
		args, env := map[string][]string{}, map[string]map[string]string{}
		var write func(file string, depth int)
		write = func(file string, depth int) {
			var includes []string
			for i := range rapid.IntRange(0, 2-depth).Draw(t, "includes") {
				includes = append(includes, fmt.Sprint(file, i))
				write(includes[i], depth+1)
			}
			source := "backends:\n"
			for _, name := range rapid.SliceOfNDistinct(letter, 1, 3, rapid.ID).Draw(t, "backends") {
				if env[name] == nil {
					order, env[name] = append(order, name), map[string]string{}
				}
				source += "  " + name + ":\n"
				if rapid.Bool().Draw(t, "has args") {
					args[name] = rapid.SliceOfN(word, 0, 2).Draw(t, "args")
					source += "    args: [" + strings.Join(args[name], ", ") + "]\n"
				}
				source += "    env:\n"
				for _, key := range rapid.SliceOfNDistinct(letter, 0, 2, rapid.ID).Draw(t, "env") {
					env[name][key] = word.Draw(t, "value")
					source += "      " + key + ": " + env[name][key] + "\n"
				}
			}
			source += "include: [" + strings.Join(includes, ", ") + "]\n"
			if err := os.WriteFile(filepath.Join(dir, file), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write("config", 0)

		c, err := Load(filepath.Join(dir, "config"), defaults)
		if err != nil || len(c.Backends) != len(order) {
			t.Fatalf("got %+v, %v; want backends %v", c, err, order)
		}
		for i, b := range c.Backends {
			if name := order[i]; b.Name != name || !slices.Equal(b.Args, args[name]) || !maps.Equal(b.Env, env[name]) {
				t.Fatalf("got %s %v %v, want %s %v %v", b.Name, b.Args, b.Env, name, args[name], env[name])
			}
		}
	})
}

// seedRapid gives property tests a fixed seed, unless one is given as a flag.
func seedRapid() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}
