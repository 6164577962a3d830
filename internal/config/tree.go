package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"handoff/internal/plumbing/home"
)

// Limiting a file's size is not enough. Parsing time is quadratic in the nesting depth
// and in the length of a mapping, and aliases can expand a small file into a huge tree.
const (
	maxValues  = 20_000
	maxNesting = 64
)

// A position is a line of a config file.
type position struct {
	file string
	line int
}

func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", home.Abbreviate(p.file), p.line, fmt.Errorf(format, args...))
}

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// A node is a YAML value. It is immutable once built, so aliases can share it.
type node struct {
	position // of the node's key, if it has one
	kind     kind
	key      string
	text     string  // a scalar or null, as written
	children []*node // a list's items or a mapping's entries, in order
	size     int     // the number of descendants, with aliases expanded
}

// get returns a mapping's entry, or nil.
func (n *node) get(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// merge returns base overridden by over. Mappings are merged recursively, and each key
// keeps its first position. Any other value is replaced, except that a null does not
// replace a mapping.
func merge(base, over *node) *node {
	if base.kind == mapping && over.kind == null {
		return base
	}
	if base.kind != mapping || over.kind != mapping {
		return over
	}
	merged := *over
	merged.children = mergeEntries(base.children, over.children, merge)
	return &merged
}

// mergeEntries joins the entries of two mappings. For a key that is in both, it uses
// the result of combine.
func mergeEntries(base, over []*node, combine func(base, over *node) *node) []*node {
	entries := slices.Clone(base)
	index := make(map[string]int, len(base))
	for i, entry := range base {
		index[entry.key] = i
	}
	for _, entry := range over {
		if i, ok := index[entry.key]; ok {
			entries[i] = combine(entries[i], entry)
		} else {
			entries = append(entries, entry)
		}
	}
	return entries
}

// parse returns a file's top-level mapping. Its errors never quote the source, which
// may contain a credential.
func parse(file, source string) (*node, error) {
	b := builder{file: file, anchors: map[string]*node{}}
	tokens := lexer.Tokenize(source)
	if err := b.checkLimits(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, b.positionOf(syntax.GetToken()).errorf("%s", syntax.GetMessage())
	} else if err != nil {
		return nil, b.positionOf(nil).errorf("%w", err)
	}
	root := &node{position: b.positionOf(nil), kind: mapping}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		n, err := b.build(doc.Body)
		switch {
		case err != nil:
			return nil, err
		case n.kind == null:
		case len(root.children) > 0:
			return nil, n.errorf("a second YAML document begins here\nRemove the `---` above it.")
		case n.kind != mapping:
			return nil, n.errorf("expected settings such as `backends:`")
		default:
			root = n
		}
	}
	return root, nil
}

// A builder converts one file's syntax tree into nodes.
type builder struct {
	file    string
	anchors map[string]*node
}

func (b builder) positionOf(t *token.Token) position {
	if t == nil || t.Position == nil {
		return position{b.file, 1}
	}
	return position{b.file, t.Position.Line}
}

func (b builder) checkLimits(tokens token.Tokens) error {
	depth, values := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.MappingValueType, token.MappingKeyType, token.SequenceEntryType, token.CollectEntryType:
			values++
		}
		if depth > maxNesting {
			return b.positionOf(t).errorf("brackets are nested more than %d deep", maxNesting)
		}
		if values > maxValues {
			return b.positionOf(t).errorf("more than %d values", maxValues)
		}
	}
	return nil
}

func (b builder) build(syntax ast.Node) (*node, error) {
	if syntax == nil {
		return &node{position: b.positionOf(nil)}, nil
	}
	n := &node{position: b.positionOf(syntax.GetToken()), kind: scalar}
	switch s := syntax.(type) {
	case *ast.TagNode:
		return b.build(s.Value)
	case *ast.MappingKeyNode:
		return b.build(s.Value)
	case *ast.AnchorNode:
		value, err := b.build(s.Value)
		b.anchors[s.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		if value := b.anchors[s.Value.GetToken().Value]; value != nil {
			return value, nil
		}
		return nil, n.errorf("this alias names no anchor above it\nQuote a value that begins with `*`.")
	case *ast.NullNode:
		n.kind = null
		if s.Token.Type != token.ImplicitNullType {
			n.text = s.Token.Value
		}
	case *ast.LiteralNode:
		n.text = s.Value.Value
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range s.Values {
			item, err := b.build(value)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, item)
		}
	case ast.MapNode:
		n.kind = mapping
		if err := b.addEntries(n, s); err != nil {
			return nil, err
		}
	default:
		n.text = syntax.GetToken().Value
	}
	for _, child := range n.children {
		n.size += 1 + child.size
	}
	if n.size > maxValues {
		return nil, n.errorf("more than %d values", maxValues)
	}
	return n, nil
}

// addEntries fills a mapping. Its own keys override those merged in with `<<`.
func (b builder) addEntries(n *node, syntax ast.MapNode) error {
	var inherited []*node
	for entries := syntax.MapRange(); entries.Next(); {
		key, err := b.build(entries.Key())
		if err != nil {
			return err
		}
		value, err := b.build(entries.Value())
		if err != nil {
			return err
		}
		if !entries.Key().IsMergeKey() {
			entry := *value
			entry.key, entry.position = key.text, key.position
			n.children = append(n.children, &entry)
			continue
		}
		sources := []*node{value}
		if value.kind == list {
			sources = value.children
		}
		for _, source := range sources {
			if source.kind != mapping {
				return key.errorf("`<<` takes the alias of a map")
			}
			inherited = mergeEntries(inherited, source.children, func(first, _ *node) *node { return first })
		}
	}
	n.children = mergeEntries(inherited, n.children, func(_, own *node) *node { return own })
	return nil
}
