package checkpoint

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"handoff/internal/plumbing/text"
)

const (
	// maxParsedLine is the size in bytes of the longest line that is parsed. A syntax
	// tree can take a hundred times more memory than its source.
	maxParsedLine = 256 << 10
	// maxExpansion is how many bytes of an expansion such as $(...) a word keeps.
	// Without a limit, nested expansions would take quadratic memory.
	maxExpansion = 200
)

// parserPool reuses parsers, because each has large buffers and a long transcript
// has tens of thousands of commands.
var parserPool = sync.Pool{New: func() any { return syntax.NewParser() }}

// parseShellLine returns the simple commands of a Bash line, in order. A command
// substitution comes before the command that uses its output.
func parseShellLine(line string) []simpleCommand {
	c := commandCollector{line: line}
	if len(line) > maxParsedLine {
		return c.splitUnparsed()
	}
	if !strings.ContainsAny(line, "|&;()<>{$`'\"\\#\n") {
		// Many lines are only plain words. Splitting those at spaces is much faster.
		c.add(simpleCommand{words: strings.Fields(line)})
		return c.commands
	}
	parser := parserPool.Get().(*syntax.Parser)
	defer parserPool.Put(parser)
	file, err := parser.Parse(strings.NewReader(line), "")
	if err != nil {
		return c.splitUnparsed()
	}
	c.pipefail = strings.Contains(line, "pipefail")
	c.addStatements(file.Stmts, simpleCommand{})
	return c.commands
}

// A commandCollector collects the simple commands of one shell line.
type commandCollector struct {
	line     string
	pipefail bool // a pipeline fails if any of its commands does
	commands []simpleCommand
}

func (c *commandCollector) add(command simpleCommand) {
	command.words = normalizeWords(command.words)
	if len(command.words) > 0 {
		command.kind = command.classify()
		c.commands = append(c.commands, command)
	}
}

// splitUnparsed is the fallback for a line that is too long, was cut, or is for
// another shell. It splits at every operator, even inside quotes. That is enough
// to recognize a test, or a command whose output must not be stored.
func (c *commandCollector) splitUnparsed() []simpleCommand {
	isOperator := func(r rune) bool { return strings.ContainsRune("|&;()\n", r) }
	for part := range strings.FieldsFuncSeq(c.line, isOperator) {
		words := strings.Fields(part)
		for i, word := range words {
			words[i] = strings.Trim(word, `"'`)
		}
		c.add(simpleCommand{words: words, statusHidden: true})
	}
	return c.commands
}

// addStatements adds a list of statements, whose exit status is that of the last one.
func (c *commandCollector) addStatements(list []*syntax.Stmt, place simpleCommand) {
	for i, stmt := range list {
		inList := place
		inList.statusHidden = place.statusHidden || i < len(list)-1
		c.addStatement(stmt, inList)
	}
}

// addStatement adds the commands nested in stmt, and then stmt's own command. place has the
// fields that depend on where stmt is in the line.
func (c *commandCollector) addStatement(stmt *syntax.Stmt, place simpleCommand) {
	place.background = place.background || stmt.Background
	place.statusHidden = place.statusHidden || stmt.Background
	place.redirected = place.redirected || slices.ContainsFunc(stmt.Redirs, redirectsOutput)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		left, right := place, place
		right.piped = cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
		left.statusHidden = place.statusHidden || cmd.Op == syntax.OrStmt || right.piped && !c.pipefail
		c.addStatement(cmd.X, left)
		c.addStatement(cmd.Y, right)
		return
	case *syntax.Subshell:
		c.addStatements(cmd.Stmts, place)
		return
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			c.addStatement(cmd.Stmt, place)
		}
		return
	}
	_, isLoop := stmt.Cmd.(*syntax.ForClause)
	syntax.Walk(stmt, func(node syntax.Node) bool {
		nested, ok := node.(*syntax.Stmt)
		if !ok || nested == stmt {
			return true
		}
		c.addStatement(nested, simpleCommand{inLoop: place.inLoop || isLoop, statusHidden: true})
		return false
	})

	var words []string
	if stmt.Negated {
		words = append(words, "!")
	}
	words = append(words, c.commandWords(stmt.Cmd)...)
	words = append(words, c.inputWords(stmt.Redirs)...)
	place.words = words
	c.add(place)
}

func redirectsOutput(r *syntax.Redirect) bool {
	return r.Op == syntax.RdrAll || r.Op == syntax.AppAll || (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && (r.N == nil || r.N.Value == "1")
}

// commandWords returns a command's name and arguments. For a for loop it returns
// the header, so that loops over different lists are different commands. Other
// compound commands have no words of their own.
func (c *commandCollector) commandWords(cmd syntax.Command) (words []string) {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		for _, arg := range cmd.Args {
			words = append(words, c.unquote(arg.Parts))
		}
	case *syntax.DeclClause:
		words = append(words, cmd.Variant.Value)
		for _, arg := range cmd.Args {
			words = append(words, c.source(arg))
		}
	case *syntax.TestClause:
		words = []string{"[[", c.source(cmd.X)}
	case *syntax.ForClause:
		words = []string{"for", c.source(cmd.Loop)}
	case *syntax.ArithmCmd, *syntax.LetClause:
		words = []string{"let", c.source(cmd)}
	}
	return words
}

// inputWords returns the redirections that give a command its input. A
// here-document is one word.
func (c *commandCollector) inputWords(redirects []*syntax.Redirect) (words []string) {
	for _, r := range redirects {
		switch {
		case r.Hdoc != nil:
			words = append(words, "<<", c.unquote(r.Hdoc.Parts))
		case r.Op == syntax.RdrIn || r.Op == syntax.WordHdoc:
			words = append(words, r.Op.String(), c.unquote(r.Word.Parts))
		}
	}
	return words
}

// unquote returns a word without its quotes. Backslashes and expansions stay as written.
func (c *commandCollector) unquote(parts []syntax.WordPart) string {
	var b strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.WriteString(part.Value)
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
		case *syntax.DblQuoted:
			b.WriteString(c.unquote(part.Parts))
		default:
			b.WriteString(c.source(part))
		}
	}
	return b.String()
}

// source returns the text of a node as written, up to maxExpansion bytes.
func (c *commandCollector) source(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(c.line))
	start := min(int(node.Pos().Offset()), end)
	return text.Head(c.line[start:end], maxExpansion)
}
