package wire

import (
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

var (
	compiling sync.Mutex
	compiler  = jsonschema.NewCompiler()
)

// Fits reports how a value breaks the JSON Schema in a file, or at file#/pointer.
func Fits(schema string, value any) error {
	compiling.Lock()
	defer compiling.Unlock()
	compiled, err := compiler.Compile(schema)
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}

// Value returns the whole of a message.
func (m Message) Value() any { return m.fields }
