package brief

import (
	"fmt"
	"slices"

	"handoff/internal/checkpoint"
)

// longPlan is how many characters of a plan execute-plan keeps before anything
// but the person's words.
const longPlan = 12_000

// spend shares room among the draft's items.
func (d *draft) spend(room int, mode checkpoint.Mode) {
	p := purse(room)
	part := func(percent int) int { return room * percent / 100 }
	rest := func(percent int) int { return int(p) * percent / 100 }
	prompts := slices.Concat(d.note.items, d.requests, d.instructions)

	// What no takeover can do without.
	p.admit(d.note.items, part(25), room)
	p.admit(d.requests, 320, room)
	p.admit(d.instructions, 260, part(45))
	if mode == checkpoint.ExecutePlan {
		for _, plan := range d.plans {
			characters := []rune(plan.text)
			p.admit([]*item{plan}, len(string(characters[:min(len(characters), longPlan)])), rest(92))
		}
	}
	p.admit(d.openTodos, 240, part(20))
	p.admit(d.plans, part(10), part(15))
	p.admit(d.state, 200, part(10))
	p.admit(d.files, 300, part(12))
	p.admit(d.failures, 400, part(20))
	p.admit(d.answer, part(6), room)

	// The rest of the person's words and of the lists, and what the agent found out.
	p.admit(d.instructions, 260, rest(60))
	p.grow(d.requests, part(12), rest(30))
	p.grow(prompts, 700, rest(40))
	p.admit(d.openTodos, 240, rest(60))
	p.admit(d.state, 200, rest(30))
	p.admit(d.files, 300, rest(50))
	p.admit(d.uncommitted, 300, rest(12))
	p.admit(d.failures, 400, rest(30))
	p.admit(d.passes, 200, rest(10))
	if mode == checkpoint.Review {
		p.admit(d.passes, 300, rest(30))
	}
	p.admit(d.findings, 500, rest(70))

	// More of everything, in the same order.
	p.admit(d.instructions, 260, room)
	p.grow(prompts, room, rest(55))
	p.grow(slices.Concat(d.plans, d.openTodos), room, rest(55))
	p.admit(d.files, 300, rest(70))
	p.admit(d.uncommitted, 300, rest(25))
	p.grow(d.failures, 1500, rest(30))
	p.grow(d.answer, room, rest(50))
	p.admit(d.doneTodos, 160, rest(30))
	p.admit(d.findings, 500, rest(70))
	p.admit(d.remarks, 300, rest(40))
	p.grow(slices.Concat(prompts, d.plans, d.answer), room, rest(70))
	p.grow(slices.Concat(d.findings, d.remarks), room, rest(80))
	for _, items := range [][]*item{d.openTodos, d.state, d.files, d.failures, d.findings, d.doneTodos, d.passes, d.uncommitted} {
		p.admit(items, 300, room)
	}
	for _, s := range d.sections() {
		p.grow(s.items, room, room)
	}
}

// leftOut names what is not shown. With worst, it is as long as it can become.
func (d *draft) leftOut(worst bool) (list []string) {
	count := func(noun string, n int, groups ...[]*item) {
		for _, it := range slices.Concat(groups...) {
			if it.shown == "" {
				n++
			}
		}
		if n == 1 && !worst {
			list = append(list, "1 "+noun)
		} else if n > 0 {
			list = append(list, fmt.Sprintf("%d %ss", n, noun))
		}
	}
	count("prompt", d.dropped.Prompts, d.requests, d.instructions)
	count("plan", 0, d.plans)
	count("todo", 0, d.openTodos, d.doneTodos)
	count("workspace line", 0, d.state, d.files, d.uncommitted)
	count("command", d.dropped.Evidence, d.failures, d.passes)
	count("message", d.dropped.Messages, d.answer, d.findings, d.remarks)
	return list
}
