package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/plumbing/text"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// sameStream reports whether two files lead to the same terminal, pipe or file.
func sameStream(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// jsonFlag gives a command --json.
func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// printJSONList prints items as a list, even if there are none.
func printJSONList[T any](items []T) error { return printJSON(append([]T{}, items...)) }

// printText prints an agent's or a user's text. On a terminal it escapes control
// characters, so that the text cannot send commands to the terminal.
func printText(s string) error {
	if isTerminal(os.Stdout) {
		s = text.EscapeControls(s)
	}
	if !strings.HasSuffix(s, "\n") {
		s += "\n"
	}
	_, err := fmt.Print(s)
	return err
}

// printTable prints rows in aligned columns. Each cell is cut to one line, and escaped.
func printTable(rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i], 1000)
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], text.Width(row[i]))
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-text.Width(cell)+2)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := fmt.Print(b.String())
	return err
}

// firstArg returns the first argument, or "" if there is none.
func firstArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
