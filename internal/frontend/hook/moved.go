package hook

import (
	"errors"
	"fmt"
	"strings"

	"handoff/internal/handover"
	"handoff/internal/harness"
	"handoff/internal/plumbing/text"
	"handoff/internal/store"
)

// missedBudget is the size in bytes of the brief for a session whose work has moved. Harnesses
// cut a hook's output at 10,000 characters, and a reminder may come with it.
const missedBudget = 6000

// tellOfMove answers a prompt in a session whose work went on in another. It blocks an
// automatic prompt while the other agent is at work. Otherwise it says what was done since.
func (c call) tellOfMove() (harness.HookAnswer, error) {
	if c.Automatic {
		if s, _ := c.states.load(c.harness.Type, c.Session); c.isSwitchStarting(s) { // the update that follows reports an error
			return c.blockContinuation(c.pick("this session is being moved to another agent.", "本会话正在转交给另一个代理。")), nil
		}
	}
	if !handover.MayHaveMoved(c.service.Home, c.Session) {
		return harness.HookAnswer{}, nil
	}
	ctx := c.slowContext()
	move, err := handover.FindMove(c.service, c.Session)
	if move == nil {
		return harness.HookAnswer{}, err
	}
	if move.Working != nil && c.Automatic {
		return c.blockContinuation(c.describeWorking(move.Working)), nil
	}
	missed, err := move.Brief(ctx, c.service, missedBudget)
	if err != nil {
		missed = fmt.Sprintf("Run `handoff brief %s` to read what was done, before you edit anything.", move.Task.ID())
	}
	if missed == "" && move.Working == nil {
		return harness.HookAnswer{}, move.MarkTold(c.service)
	}
	answer := harness.HookAnswer{Context: strings.TrimSpace(moveIntroduction(move) + "\n\n" + missed)}
	if move.Working != nil {
		answer.Notice = "handoff: " + c.describeWorking(move.Working)
	} else {
		answer.Notice = fmt.Sprintf(c.pick("handoff: this session was told what was done elsewhere in task %s.", "handoff: 已告知本会话任务 %s 在别处的进展。"), move.Task.ID())
	}
	return answer, errors.Join(err, move.MarkTold(c.service))
}

func (c call) blockContinuation(reason string) harness.HookAnswer {
	return harness.HookAnswer{Block: "handoff: " + reason + c.pick(
		" So this session does not continue by itself. To go on here, send a prompt.", "因此本会话不会自动继续。要在这里继续，请发送一条消息。")}
}

// moveIntroduction tells the model where its work went, and how that stands.
func moveIntroduction(move *handover.Move) string {
	intro := "handoff: this session's work went on in another session, so files may have changed. Do not redo or undo that work."
	last := move.Task.Last()
	switch working := move.Working; {
	case working != nil:
		intro += fmt.Sprintf(" %s may still be working on it (%s): edit nothing unless the user's prompt tells you to.", text.Line(working.Backend, 80), working.ID)
	case !last.State.Opened:
		intro += fmt.Sprintf(" The last run, %s on %s, has the status %s.", last.ID, text.Line(last.Backend, 80), last.Status)
	}
	if w := move.Task.Worktree(); w != nil {
		intro += fmt.Sprintf(" The task's files are in the worktree %s.", text.Code(text.Line(w.Path, 300)))
	}
	return intro
}

// describeWorking tells the user which agent has the session's work.
func (c call) describeWorking(r *store.Run) string {
	if r.Ended() {
		return fmt.Sprintf(c.pick("this session's work moved to %s, which is still open in its own interface (%s).", "本会话的工作已交给 %s，它的界面仍然开着（%s）。"), text.Line(r.Backend, 80), r.ID)
	}
	return fmt.Sprintf(c.pick(
		"this session's work moved to %s, which is still working. Watch it with `handoff tail %s`, or stop it with `handoff cancel %[2]s`.",
		"本会话的工作已交给 %s，它仍在进行。用 `handoff tail %s` 查看，或用 `handoff cancel %[2]s` 停止。"), text.Line(r.Backend, 80), r.ID)
}
