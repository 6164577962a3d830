import { installed, news, tell, textOf } from './hook.js'

/**
 * @param {import('./hosts.d.ts').PiContext} ctx
 * @returns {import('./hosts.d.ts').Whose}
 */
function whose({ cwd, sessionManager: session }) {
  const subagent = session.getEntries().some(({ type }) => type === 'session_init')
  return { session_id: session.getSessionId(), cwd, origin: subagent ? 'subagent' : session.getHeader()?.parentSession ? 'fork' : 'main' }
}

/** @param {string} content */
function note(content) {
  return { customType: 'handoff', content, display: false }
}

/**
 * Reports a reply that ended well, and returns what the model is asked to add.
 * @param {import('./hosts.d.ts').PiMessage[]} messages
 * @param {import('./hosts.d.ts').PiContext} ctx
 */
async function replied(messages, ctx) {
  const last = messages.findLast(({ role }) => role === 'assistant')
  return last?.stopReason === 'stop' ? (await tell(whose(ctx), { event: 'reply', reply: textOf(last.content) })).steer : undefined
}

/** @param {import('./hosts.d.ts').Pi} pi */
export default function (pi) {
  let announced = '' // the session that was last prompted
  let automatic = false // Oh My Pi gives no reason, but says when it compacts by itself
  let compacted = false // since handoff was last asked for news
  /** @type {{at: number, message: import('./hosts.d.ts').PiMessage} | undefined} */
  let held

  pi.on('before_agent_start', async (_, ctx) => {
    const session = whose(ctx)
    const first = announced !== session.session_id
    announced = session.session_id
    compacted = false
    held = undefined
    const text = await news(session, first)
    return text ? { message: note(text) } : undefined
  })

  pi.on('session_compact', async ({ compactionEntry, reason }, ctx) => {
    const trigger = reason === 'manual' ? 'manual' : reason || automatic ? 'auto' : undefined
    compacted = true
    held = undefined
    await tell(whose(ctx), { event: 'compacted', trigger, compaction_id: compactionEntry.id })
  })

  // After a compaction in mid-turn no message can be stored before the next
  // request, so ours is put in its place for each request of the turn.
  pi.on('context', async ({ messages }, ctx) => {
    if (compacted) {
      compacted = false
      const text = await news(whose(ctx), false)
      const message = { role: 'custom', timestamp: Date.now(), ...note(text) }
      held = text ? { at: messages.length, message } : undefined
    }
    return held && { messages: messages.toSpliced(held.at, 0, held.message) }
  })

  if (installed.harness === 'pi') {
    pi.on('agent_end', async ({ messages }, ctx) => {
      const steer = await replied(messages, ctx)
      if (steer) pi.sendMessage(note(steer), { deliverAs: 'followUp', triggerTurn: true })
    })
    return
  }
  pi.on('auto_compaction_start', () => {
    automatic = true
  })
  pi.on('auto_compaction_end', () => {
    automatic = false
  })
  pi.on('session_stop', async ({ messages }, ctx) => {
    const steer = await replied(messages, ctx)
    return steer ? { continue: true, additionalContext: steer } : undefined
  })
}
