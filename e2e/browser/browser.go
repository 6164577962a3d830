// Package browser drives the web page in Chromium as a person would: it finds a
// control by its words, and uses the mouse and the keyboard.
package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"handoff/e2e/rig"
)

// A Server is a rig's `handoff web`.
type Server struct {
	Link string
	PID  int
	// Stop ends it as Ctrl+C does. The test's end does too.
	Stop func()
}

// Serve starts `handoff web` in a rig's folder.
func Serve(t testing.TB, r *rig.Rig) Server {
	t.Helper()
	cmd := r.Command("handoff", "web", "--no-open")
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	stop := func() {
		_ = cmd.Process.Signal(os.Interrupt) // it may have been stopped already
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	link, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return Server{strings.TrimSpace(link), cmd.Process.Pid, stop}
}

// A Page is a tab of a browser that is sealed off as its rig is. An exception in
// the page, or a breach of its content policy, fails the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// New starts a browser.
func New(t testing.TB, r *rig.Rig) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(r.System("chromium")), chromedp.NoSandbox, chromedp.NoInheritEnv,
		chromedp.Env("HOME="+r.Home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"), chromedp.ProxyServer(r.Model.URL), chromedp.StartTimeout(rig.Patience))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				t.Errorf("the page reports: %v", m)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		quit()
		<-read
	})
	p := &Page{t, ctx}
	p.Resize(1280, 800)
	return p
}

// Do runs actions.
func (p *Page) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	check(p.t, chromedp.Do(p.ctx, actions...))
}

// Open loads an address.
func (p *Page) Open(address string) { p.t.Helper(); p.Do(chromedp.Navigate(address)) }

// Reload loads the page again.
func (p *Page) Reload() { p.t.Helper(); p.Do(chromedp.Reload()) }

// Resize gives the page a size.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Eval returns the value of a JavaScript expression as text.
func (p *Page) Eval(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	check(p.t, err)
	return value
}

// Until waits until a JavaScript expression is not false, null or empty, and returns it.
func (p *Page) Until(expression string) string {
	p.t.Helper()
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(15 * time.Millisecond) {
		if value := p.Eval("(" + expression + ") || ''"); value != "" {
			return value
		}
	}
	p.t.Fatalf("gave up waiting for %s\nThe page shows:\n%s", strings.NewReplacer(control, "", front, "").Replace(expression), p.Text())
	return ""
}

// front is the dialog on top, or else the whole page.
const front = `([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body)`

// Text returns what can be read in the dialog on top, or else on the page.
func (p *Page) Text() string { p.t.Helper(); return p.Eval(front + ".innerText") }

// Await waits until Text holds each of some words.
func (p *Page) Await(words ...string) {
	p.t.Helper()
	p.Until(quote(words) + ".every((word) => " + front + "?.innerText.includes(word))")
}

// control finds the last usable control whose name, label or text starts with a
// label, or rather is it, and gives its middle once nothing covers that.
const control = `((label) => {
	const named = (test) => [...(document.querySelector(".menu:popover-open") ?? ` + front + `).querySelectorAll("button, a, input, textarea, label, summary")]
		.findLast((c) => c.checkVisibility() && !c.disabled && !c.ariaBusy && [c.ariaLabel, c.title, c.innerText].some((name) => name && test(name.trim())));
	const found = named((name) => name === label) ?? named((name) => name.startsWith(label));
	if (!found) return;
	found.scrollIntoView({block: "nearest"});
	const box = found.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
	return found.contains(document.elementFromPoint(x, y)) && x + " " + y;
})`

func (p *Page) find(label string) (x, y float64) {
	p.t.Helper()
	// What is still moving might be missed.
	for before, now := "", "-"; before != now; time.Sleep(30 * time.Millisecond) {
		before, now = now, p.Until(control+"("+quote(label)+")")
		_, err := fmt.Sscan(now, &x, &y)
		check(p.t, err)
	}
	return x, y
}

// Click clicks each of some controls in turn, as soon as it can be used.
func (p *Page) Click(labels ...string) {
	p.t.Helper()
	for _, label := range labels {
		p.Do(chromedp.MouseClickXY(p.find(label)))
	}
}

// Type pastes text into a field.
func (p *Page) Type(label, text string) {
	p.t.Helper()
	p.Click(label)
	send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Press presses keys, such as those of package kb.
func (p *Page) Press(keys string) { p.t.Helper(); p.Do(chromedp.KeyEvent(keys)) }

// Drop drags a file or a folder onto a control.
func (p *Page) Drop(label, path string) {
	p.t.Helper()
	x, y := p.find(label)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		send(p, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: x, Y: y, Data: data})
	}
}

// Picture saves what is in sight as a PNG file.
func (p *Page) Picture(path string) {
	p.t.Helper()
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	check(p.t, err)
	check(p.t, os.WriteFile(path, image, 0o644))
}

func send[Params, Result any](p *Page, command cdp.Command[Params, Result], params Params) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, command, params)
	check(p.t, err)
}

func quote(value any) string {
	literal, _ := json.Marshal(value) // strings do not fail
	return string(literal)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
