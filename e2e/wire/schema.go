package wire

import (
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	compilerMu sync.Mutex
	compiler   = jsonschema.NewCompiler()
)

// Validate checks a value against a JSON Schema, given as a file or as file#/pointer.
func Validate(schema string, value any) error {
	compilerMu.Lock()
	defer compilerMu.Unlock()
	compiled, err := compiler.Compile(schema)
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}

// Value returns the whole decoded message.
func (m Message) Value() any { return m.fields }
