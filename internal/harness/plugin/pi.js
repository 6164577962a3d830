import { installed, fetchContext, sendFact, textOf } from './hook.js'

/**
 * @param {import('./hosts.d.ts').PiContext} ctx
 * @returns {import('./hosts.d.ts').SessionInfo}
 */
function sessionInfo({ cwd, sessionManager: session }) {
  const subagent = session.getEntries().some(({ type }) => type === 'session_init')
  return { session_id: session.getSessionId(), cwd, origin: subagent ? 'subagent' : session.getHeader()?.parentSession ? 'fork' : 'main' }
}

/** @param {string} content */
function pluginMessage(content) {
  return { customType: 'handoff', content, display: false }
}

/**
 * Sends the last reply to handoff if it ended normally, and returns handoff's follow-up
 * instruction for the model, if any.
 * @param {import('./hosts.d.ts').PiMessage[]} messages
 * @param {import('./hosts.d.ts').PiContext} ctx
 */
async function reportReply(messages, ctx) {
  const last = messages.findLast(({ role }) => role === 'assistant')
  return last?.stopReason === 'stop' ? (await sendFact(sessionInfo(ctx), { event: 'reply', reply: textOf(last.content) })).steer : undefined
}

/** @param {import('./hosts.d.ts').Pi} pi */
export default function (pi) {
  let lastSessionId = '' // the session that was last prompted
  let autoCompacting = false // Oh My Pi gives no reason for a compaction, but has events for automatic ones
  let compacted = false // a compaction happened since the last fetchContext
  let failed = false // the last turn ended in an error
  /** @type {{at: number, message: import('./hosts.d.ts').PiMessage} | undefined} */
  let injected

  pi.on('before_agent_start', async (_, ctx) => {
    const session = sessionInfo(ctx)
    const first = lastSessionId !== session.session_id
    lastSessionId = session.session_id
    compacted = false
    injected = undefined
    const text = await fetchContext(session, first)
    return text ? { message: pluginMessage(text) } : undefined
  })

  pi.on('agent_end', async ({ messages }, ctx) => {
    const last = messages.findLast(({ role }) => role === 'assistant')
    failed = last?.stopReason === 'error'
    if (!failed) return
    const { notice } = await sendFact(sessionInfo(ctx), { event: 'failed', error: last?.errorMessage })
    if (notice) ctx.ui.notify(notice, 'warning')
  })

  pi.on('input', async ({ text }, ctx) => {
    const { block } = failed ? await sendFact(sessionInfo(ctx), { event: 'typed', prompt: text }) : {}
    if (!block) return undefined
    ctx.ui.notify(block, 'warning')
    return { action: 'handled', handled: true }
  })

  pi.on('session_compact', async ({ compactionEntry, reason }, ctx) => {
    const trigger = reason === 'manual' ? 'manual' : reason || autoCompacting ? 'auto' : undefined
    compacted = true
    injected = undefined
    await sendFact(sessionInfo(ctx), { event: 'compacted', trigger, compaction_id: compactionEntry.id })
  })

  // After a compaction in the middle of a turn, no message can be stored before the next
  // request. So insert ours at the same index in every request of the turn.
  pi.on('context', async ({ messages }, ctx) => {
    if (compacted) {
      compacted = false
      const text = await fetchContext(sessionInfo(ctx), false)
      const message = { role: 'custom', timestamp: Date.now(), ...pluginMessage(text) }
      injected = text ? { at: messages.length, message } : undefined
    }
    return injected && { messages: messages.toSpliced(injected.at, 0, injected.message) }
  })

  if (installed.harness === 'pi') {
    pi.on('agent_end', async ({ messages }, ctx) => {
      const steer = await reportReply(messages, ctx)
      if (steer) pi.sendMessage(pluginMessage(steer), { deliverAs: 'followUp', triggerTurn: true })
    })
    return
  }
  pi.on('auto_compaction_start', () => {
    autoCompacting = true
  })
  pi.on('auto_compaction_end', () => {
    autoCompacting = false
  })
  pi.on('session_stop', async ({ messages }, ctx) => {
    const steer = await reportReply(messages, ctx)
    return steer ? { continue: true, additionalContext: steer } : undefined
  })
}
