package host

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/config"
	"handoff/internal/plumbing/proc"
	"handoff/internal/plumbing/refusal"
	"handoff/internal/plumbing/text"
	"handoff/internal/service"
)

const (
	// greetingTimeout is how long a host has to greet.
	greetingTimeout = 15 * time.Second
	// maxBanner bounds what a host may print before that.
	maxBanner = 64 << 10
)

// An AwayError says that a host cannot be reached, or that the connection was lost.
type AwayError struct {
	Host, Reason string
	Next         string // what the person can do
}

func (e *AwayError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("host %s: %s\n%s", e.Host, e.Reason, e.Next))
}

// Find returns the host that the config has under a name.
func Find(s *service.Service, name string) (config.Host, error) {
	c, err := s.Config()
	if err != nil {
		return config.Host{}, err
	}
	if h, ok := c.Host(name); ok {
		return h, nil
	}
	names := []string{config.LocalHost}
	for _, h := range c.Hosts {
		names = append(names, h.Name)
	}
	return config.Host{}, refusal.Errorf("unknown host %q\nUse one of %s, or add it under `hosts:` in %s.", name, strings.Join(names, ", "), c.Path)
}

// Dial connects to the host with a name. The connection is closed when ctx ends.
func Dial(ctx context.Context, s *service.Service, name string) (*Conn, error) {
	h, err := Find(s, name)
	if err != nil {
		return nil, err
	}
	c := &Conn{Host: h, exited: make(chan struct{})}
	words := commandLine(h)
	c.cmd = proc.Command(words[0], words[1:]...)
	c.cmd.Env = environment(s.Settings().Secrets())
	proc.Detach(c.cmd) // so it has no terminal on which to ask for a password
	stdout, err := c.start()
	if err != nil {
		return nil, &AwayError{h.Name, err.Error(), "Install it, or correct the host in the config."}
	}
	context.AfterFunc(ctx, c.Close)
	if err := c.awaitGreeting(stdout); err != nil {
		c.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c.serve(stdout)
	return c, nil
}

// commandLine returns the command that starts the host's side.
func commandLine(h config.Host) []string {
	program := cmp.Or(h.Path, "handoff")
	if h.Command != nil {
		return slices.Concat(h.Command, []string{program, "serve", "host"})
	}
	if rest, ok := strings.CutPrefix(program, "~/"); ok {
		program = "~/" + text.ShellQuote(rest)
	} else {
		program = text.ShellQuote(program)
	}
	// As in scp, these override what the user's ssh config sets up for a login.
	return []string{"ssh", "-T", "-x", "-o", "BatchMode=yes", "-o", "ForwardAgent=no", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		h.SSH, program, "serve", "host"}
}

// environment returns this process's without handoff's own variables and the backends'
// tokens, because the command may pass it on.
func environment(secrets []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "HANDOFF_") || slices.Contains(secrets, value)
	})
}

func (c *Conn) start() (*bufio.Reader, error) {
	var err error
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// This is not StdoutPipe, which Wait would close before it has been read to its end.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	c.stdout, c.cmd.Stdout, c.cmd.Stderr = stdout, theirs, &c.printed
	c.cmd.WaitDelay = time.Second // a shared ssh connection keeps standard error open
	if err := c.cmd.Start(); err != nil {
		stdout.Close()
		return nil, err
	}
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait() // whoever needs the exit code reads it from cmd
	}()
	return bufio.NewReader(activityReader{stdout, &c.heardAt}), nil
}

// awaitGreeting reads up to the host's greeting. Nothing is sent before that, so a prompt
// never gets a job as its answer.
func (c *Conn) awaitGreeting(stdout *bufio.Reader) error {
	done := make(chan error, 1)
	go func() { done <- c.readGreeting(stdout) }()
	timeout, tick, previous := time.After(greetingTimeout), time.Tick(500*time.Millisecond), ""
	for {
		select {
		case err := <-done:
			return err
		case <-timeout:
			return c.away(fmt.Sprintf("no answer within %v", greetingTimeout), c.tryAdvice())
		case <-tick:
			printed := c.printed.String()
			if printed == previous && endsWithPrompt(printed) {
				return c.away("it waits for a password or another answer", loginAdvice)
			}
			previous = printed
		}
	}
}

const loginAdvice = "handoff cannot answer a prompt. Log in once by hand, and set up a key or an ssh agent so that nothing is asked."

func endsWithPrompt(printed string) bool {
	matched, _ := regexp.MatchString(`(?i)(password|passphrase|passcode|verification code|yes/no)[^\n]*[:?] *$`, printed)
	return matched
}

func (c *Conn) readGreeting(stdout *bufio.Reader) error {
	var banner []byte
	for !strings.HasSuffix(string(banner[max(0, len(banner)-len(GreetingPrefix)):]), GreetingPrefix) {
		b, err := stdout.ReadByte()
		switch {
		case err != nil:
			return c.explainExit()
		case len(banner) > maxBanner:
			return c.away("it prints other text without end", c.tryAdvice())
		}
		banner = append(banner, b)
		_, _ = c.printed.Write([]byte{b})
	}
	c.printed.reset()
	c.Banner = text.Line(strings.TrimSuffix(string(banner), GreetingPrefix), 200)
	line, _ := stdout.ReadSlice('\n') // a part of a line is no greeting
	if json.Unmarshal(line, &c.Greeting) != nil {
		return c.away("its greeting cannot be read", c.tryAdvice())
	}
	c.Version = text.Line(c.Version, 60)
	if c.Protocol == Protocol {
		return nil
	}
	side := "on " + c.Name
	if c.Protocol > Protocol {
		side = "on this machine"
	}
	return &AwayError{c.Name, fmt.Sprintf("its handoff %s speaks protocol %d, and this one %d", c.Version, c.Protocol, Protocol), "Upgrade handoff " + side + "."}
}

// BannerWarning tells of c.Banner.
func (c *Conn) BannerWarning() string {
	return fmt.Sprintf("host %s prints a login banner, which is ignored: %s", c.Name, c.Banner)
}

// explainExit returns why the command ended before the greeting.
func (c *Conn) explainExit() error {
	code := c.exitCode()
	switch printed := strings.ToLower(c.printed.String()); {
	case strings.Contains(printed, `unknown command "host"`), strings.Contains(printed, `unknown command "serve"`):
		return &AwayError{c.Name, "its handoff is too old to be a host", "Upgrade handoff on " + c.Name + "."}
	case code == 126, code == 127, strings.Contains(printed, "executable file not found"):
		return c.away(cmp.Or(c.Path, "handoff")+" is not found there", "Install handoff there, or name the program in the host's `path:`. A command over ssh often has a shorter PATH than a login.")
	case strings.Contains(printed, "permission denied ("), strings.Contains(printed, "host key verification failed"):
		return c.away("ssh cannot log in without a password or another answer", loginAdvice)
	}
	return &AwayError{c.Name, cmp.Or(c.lastWords(), fmt.Sprintf("%s ended with exit %d", c.cmd.Args[0], code)), c.tryAdvice()}
}

// exitCode returns the command's, or -1 if it has closed its output and still runs.
func (c *Conn) exitCode() int {
	select {
	case <-c.exited:
		return c.cmd.ProcessState.ExitCode()
	case <-time.After(2 * c.cmd.WaitDelay):
		return -1
	}
}

func (c *Conn) tryAdvice() string {
	words := c.Command
	if words == nil {
		words = []string{"ssh", c.SSH}
	}
	return "See whether this works: " + text.ShellLine(slices.Concat(words, []string{cmp.Or(c.Path, "handoff"), "version"}))
}

// away returns an error that ends with what the command has printed.
func (c *Conn) away(reason, next string) error {
	if printed := c.lastWords(); printed != "" {
		reason += ": " + printed
	}
	return &AwayError{c.Name, reason, next}
}

func (c *Conn) lastWords() string { return text.Line(text.TailWords(c.printed.String(), 300), 300) }

// IsAway reports whether err is an *AwayError.
func IsAway(err error) bool {
	_, away := errors.AsType[*AwayError](err)
	return away
}

// A tailBuffer keeps the end of what is written to it. It is safe for concurrent use.
type tailBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *tailBuffer) Write(p []byte) (int, error) {
	const kept = 4096
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	b.data = b.data[max(0, len(b.data)-kept):]
	return len(p), nil
}

func (b *tailBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}

func (b *tailBuffer) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = nil
}
