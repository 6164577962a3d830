// Package browser drives the web page in Chromium as a person would: it finds a control
// by its label, and uses the mouse and the keyboard.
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

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"handoff/e2e/rig"
)

// A Server is a rig's `handoff web`.
type Server struct {
	Link string
	PID  int
	// Stop stops the server as Ctrl+C does. It also runs when the test ends.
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

// A Page is a tab in a browser that is isolated in the same way as its rig. A
// JavaScript exception or a Content Security Policy violation fails the test.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// New starts a browser.
func New(t testing.TB, r *rig.Rig) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(r.SystemProgram("chromium")), chromedp.NoSandbox, chromedp.NoInheritEnv,
		chromedp.Env("HOME="+r.Home, "PATH=/usr/bin:/bin", "LANG=C.UTF-8"), chromedp.ProxyServer(r.Model.URL), chromedp.StartTimeout(rig.Timeout))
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

// Resize sets the size of the page.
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
	for deadline := time.Now().Add(rig.Timeout); time.Now().Before(deadline); time.Sleep(15 * time.Millisecond) {
		if value := p.Eval("(" + expression + ") || ''"); value != "" {
			return value
		}
	}
	p.t.Fatalf("gave up waiting for %s\nThe page shows:\n%s", strings.NewReplacer(findControl, "", topLayer, "").Replace(expression), p.Text())
	return ""
}

// topLayer is JavaScript for the topmost dialog, or the whole page if none is open.
const topLayer = `([...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body)`

// Text returns the visible text of the topmost dialog, or of the page if none is open.
func (p *Page) Text() string { p.t.Helper(); return p.Eval(topLayer + ".innerText") }

// Await waits until Text contains all of words.
func (p *Page) Await(words ...string) {
	p.t.Helper()
	p.Until(quote(words) + ".every((word) => " + topLayer + "?.innerText.includes(word))")
}

// findControl is JavaScript that finds the last usable control whose name, label or
// text is a label, or if no control has that, starts with it. It returns the control's centre
// once nothing covers that point, and keeps the control in window.aimedAt.
const findControl = `((label) => {
	const named = (test, usable = true) => [...(document.querySelector(".menu:popover-open") ?? ` + topLayer + `).querySelectorAll("button, a, input, textarea, label, summary")]
		.findLast((c) => c.checkVisibility() && usable === !(c.disabled || c.ariaBusy) && [c.ariaLabel, c.title, c.innerText].some((name) => name && test(name.trim())));
	const exact = (name) => name === label;
	const found = named(exact) ?? (!named(exact, false) && named((name) => name.startsWith(label)));
	if (!found) return;
	window.aimedAt = found;
	found.scrollIntoView({block: "nearest"});
	const box = found.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
	return found.contains(document.elementFromPoint(x, y)) && x + " " + y;
})`

func (p *Page) find(label string) (x, y float64) {
	p.t.Helper()
	// A click might miss a control that is still moving.
	for before, now := "", "-"; before != now; time.Sleep(30 * time.Millisecond) {
		before, now = now, p.Until(findControl+"("+quote(label)+")")
		_, err := fmt.Sscan(now, &x, &y)
		check(p.t, err)
	}
	return x, y
}

// watchClick is JavaScript that sets window.hit if the next click is on window.aimedAt, and
// else keeps that click from the page.
const watchClick = `(window.hit = false, addEventListener("click", window.judgeClick ??= (event) => {
	window.hit = aimedAt.contains(event.target);
	if (!hit) event.preventDefault(), event.stopImmediatePropagation();
}, {capture: true, once: true}))`

// Click clicks the controls in order, each as soon as it is usable. Like a person, it
// clicks again if the page moved or replaced the control at that moment.
func (p *Page) Click(labels ...string) {
	p.t.Helper()
	const maxMisses = 3
	for _, label := range labels {
		for misses := 0; !p.tryClick(label); misses++ {
			if misses == maxMisses {
				p.t.Fatalf("every click misses %s\nThe page shows:\n%s", label, p.Text())
			}
		}
	}
}

func (p *Page) tryClick(label string) bool {
	p.t.Helper()
	x, y := p.find(label)
	p.Eval(watchClick)
	p.Do(chromedp.MouseClickXY(x, y))
	return p.Until("!document.body.ariaBusy && String(window.hit)") == "true"
}

// Type pastes text into a field.
func (p *Page) Type(label, text string) {
	p.t.Helper()
	p.Click(label)
	send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Press presses keys, such as those of package kb.
func (p *Page) Press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		// chromedp sends the character as an event of its own, which the page could not prevent.
		if len(events) == 3 {
			down.Text, down.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
		}
		send(p, input.DispatchKeyEvent, down)
		send(p, input.DispatchKeyEvent, up)
	}
}

// TabTo presses Tab until the focus is on a control whose name, label or text starts with label.
func (p *Page) TabTo(label string) {
	p.t.Helper()
	const maxControls = 200
	for range maxControls {
		p.Press(kb.Tab)
		if p.Eval(`((c) => c !== document.body && [c.ariaLabel, c.title, c.innerText, c.labels?.[0]?.innerText].some((name) => name?.trim().startsWith(`+quote(label)+`)))(document.activeElement)`) == "true" {
			return
		}
	}
	p.t.Fatalf("Tab does not reach %s\nThe page shows:\n%s", label, p.Text())
}

// AllowNotifications answers yes to the browser's question about notifications.
func (p *Page) AllowNotifications() {
	p.t.Helper()
	send(p, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{Permission: &cdpbrowser.PermissionDescriptor{Name: "notifications"}, Setting: "granted"})
}

// Drop drags a file or a folder onto a control.
func (p *Page) Drop(label, path string) {
	p.t.Helper()
	x, y := p.find(label)
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		send(p, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: x, Y: y, Data: data})
	}
}

// Screenshot saves the visible part of the page as a PNG file.
func (p *Page) Screenshot(path string) {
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
	literal, _ := json.Marshal(value) // encoding strings cannot fail
	return string(literal)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
