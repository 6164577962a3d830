import { fetchContext, sendFact, textOf } from './hook.js'

export const name = 'handoff'

/**
 * @param {import('./hosts.d.ts').Session} session
 * @returns {import('./hosts.d.ts').SessionInfo}
 */
function sessionInfo({ id, header }) {
  const origin = header.origin ? 'subagent' : header.parentSession ? 'fork' : 'main'
  return { session_id: id, cwd: header.cwd ?? process.cwd(), origin }
}

/**
 * Returns a message with its own id and source. With the id and source of the turn's
 * first message, DSH would treat it as a user message or as another round of a goal.
 * @param {string} text
 * @returns {import('./hosts.d.ts').Message}
 */
function pluginMessage(text) {
  return { id: crypto.randomUUID(), role: 'user', source: { kind: 'plugin', plugin: name }, content: [{ type: 'text', text }] }
}

/** @param {import('./hosts.d.ts').DSH} ctx */
export function apply(ctx) {
  const startPending = new WeakSet()
  ctx.on('agent/session-start', ({ agent }) => {
    startPending.add(agent)
  })

  ctx.on('session/event', (session, { type, data }) => {
    if (type !== 'compaction/end' || data.error !== undefined) return
    const trigger = typeof data.turn === 'number' ? 'auto' : 'manual'
    void sendFact(sessionInfo(session), { event: 'compacted', trigger, compaction_id: data.compactionId })
  })

  // DSH compacts inside next(). A step without messages sends no request to the model,
  // and adding our message would cause one.
  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    if (step !== 1 || decision.kind !== 'enter' || decision.messages.length === 0) return decision
    const text = await fetchContext(sessionInfo(agent.session), startPending.delete(agent))
    return text ? { ...decision, messages: [...decision.messages, pluginMessage(text)] } : decision
  }, { prepend: true })

  ctx.on('agent/turn-stopping', async ({ agent }) => {
    const last = agent.session.events.findLast(({ type }) => type === 'assistant/message')?.data.message
    const { steer } = await sendFact(sessionInfo(agent.session), { event: 'reply', reply: last && textOf(last.content) })
    if (steer) agent.steer(pluginMessage(steer))
  })
}
