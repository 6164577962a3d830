package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/handover"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/task"
)

// joinTextArgs joins all the words after --text into that flag's value,
// even words that look like flags. As in handoff-cli, --verbose stays a flag.
func joinTextArgs(args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "--" || arg == "--text" || strings.HasPrefix(arg, "--text=") })
	if at < 0 || args[at] == "--" {
		return args
	}
	joined, words := slices.Clone(args[:at]), slices.Clone(args[at+1:])
	if slices.Contains(words, "--verbose") {
		joined, words = append(joined, "--verbose"), slices.DeleteFunc(words, func(word string) bool { return word == "--verbose" })
	}
	if first, ok := strings.CutPrefix(args[at], "--text="); ok {
		words = slices.Insert(words, 0, first)
	} else if firstArg(words) == "--" {
		words = words[1:]
	}
	return append(joined, "--text="+strings.Join(words, " "))
}

// hasPrompt reports whether a command was given a prompt, or can read one.
func hasPrompt(cmd *cobra.Command, sources []string) bool {
	return cmd.Flags().Changed("text") || len(sources) > 0 || !isTerminal(os.Stdin)
}

// readPrompt sets req's prompt from --text, the last of sources, or standard input.
func readPrompt(cmd *cobra.Command, sources []string, req *task.Request) (err error) {
	if len(sources) > 1 && !cmd.Flags().Changed("text") {
		warn("only the last argument, " + sources[len(sources)-1] + ", is read as the prompt")
	}
	switch {
	case cmd.Flags().Changed("text") && len(sources) > 0:
		return refusal.Errorf("both %s and --text give the prompt\nGive only one.", sources[0])
	case cmd.Flags().Changed("text"):
		return nil
	case !hasPrompt(cmd, sources):
		return refusal.Errorf("no prompt\nGive a file, - for standard input, or --text WORDS.")
	case len(sources) == 0 || sources[len(sources)-1] == "-":
		var data []byte
		data, err = text.ReadAll(os.Stdin, task.MaxPrompt)
		req.Prompt = string(data)
	default:
		req.PromptFile = sources[len(sources)-1]
		req.Prompt, err = text.ReadFile(req.PromptFile, task.MaxPrompt)
	}
	if err != nil {
		return refusal.Errorf("read the prompt: %w\nGive a text file, - for standard input, or --text WORDS.", err)
	}
	return nil
}

// readContext reads the chat that --context names.
func (a *app) readContext(o *dispatchOptions) error {
	if o.contextFile == "" {
		return nil
	}
	chat, err := text.ReadFile(o.contextFile, brief.MaxReferenceFile)
	if err != nil {
		return refusal.Errorf("read the context: %w", err)
	}
	o.Reference, err = handover.ParseReference(a.Service, chat)
	return err
}
