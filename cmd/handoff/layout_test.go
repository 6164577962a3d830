package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoff/internal/harness/all"
)

// layers lists the packages under internal, from the top. A package may import
// those on its own line or below.
var layers = []string{
	"frontend/cli",
	"frontend/*",
	"chat",
	"task",
	"supervisor",
	"handover",
	"usage",
	"search",
	"session",
	"setup manage",
	"backend host",
	"service",
	"run brief",
	"harness/all",
	"harness/*",
	"harness",
	"store",
	"checkpoint config ticket transfer reminder workspace account mcplist notify",
	"price",
	"event access redact",
	"plumbing/*",
}

func layerOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		for i, layer := range layers {
			if slices.ContainsFunc(strings.Fields(layer), func(pattern string) bool { ok, _ := path.Match(pattern, pkg); return ok }) {
				return i
			}
		}
	}
	return -1
}

// eachSource visits the product's files under internal.
func eachSource(t *testing.T, visit func(pkg, name string, file *ast.File)) {
	root := filepath.Join("..", "..", "internal")
	err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err == nil {
			pkg, _ := filepath.Rel(root, filepath.Dir(name))
			visit(filepath.ToSlash(pkg), name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(pkg, name string, file *ast.File) {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "handoff/internal/")
			if ours && layerOf(imported) < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", name, imported)
			}
		}
	})
}

// Only the front doors that speak one harness's own protocol, and the commands
// that are named after them, may know a harness by name.
func TestHarnessNamesStayInTheirPackages(t *testing.T) {
	eachSource(t, func(pkg, name string, file *ast.File) {
		if strings.HasPrefix(pkg, "harness") || pkg == "frontend/codexui" || pkg == "frontend/cli" && slices.Contains([]string{"serve.go", "codex.go"}, filepath.Base(name)) {
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok {
				if word, _ := strconv.Unquote(literal.Value); all.Lookup(word) != nil {
					t.Errorf("%s names the harness %s", name, word)
				}
			}
			return true
		})
	})
}
