import { fetchContext, sendFact } from './hook.js'

/**
 * @typedef {object} Session
 * @property {Promise<import('./hosts.d.ts').SessionInfo>} sessionInfo
 * @property {boolean} [startSent]
 * @property {{id: string, auto?: boolean}} [compaction] The latest compaction that started.
 * @property {Promise<string>} [reminder] The text to add to each request, from a compaction until the end of its turn.
 * @property {boolean} [compacted] Whether a compaction happened since the last fetchContext.
 * @property {string} [reply]
 */

/**
 * @param {import('./hosts.d.ts').OpenCode} host
 * @returns {Promise<import('./hosts.d.ts').OpenCodeHooks>}
 */
export async function Handoff({ client, directory }) {
  /** @type {Map<string, Session>} */
  const sessions = new Map()

  /**
   * @param {string} id
   * @returns {Promise<import('./hosts.d.ts').SessionInfo>}
   */
  async function sessionInfo(id) {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({ data: undefined }))
    // A fork can be recognized only by its title.
    const origin = !data || data.parentID ? 'subagent' : /\(fork #\d+\)$/.test(data.title) ? 'fork' : 'main'
    return { session_id: id, cwd: directory, origin }
  }

  /** @param {string} id */
  function session(id) {
    const known = sessions.get(id) ?? { sessionInfo: sessionInfo(id) }
    sessions.set(id, known)
    return known
  }

  return {
    async 'chat.message'({ sessionID }, { message, parts }) {
      const s = session(sessionID)
      const text = await fetchContext(s.sessionInfo, !s.startSent)
      s.startSent = true
      s.compacted = false
      // Parts are sorted by id. This id puts our part after the user's text.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}h`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },

    // After a compaction OpenCode continues by itself, and does not call chat.message.
    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      const s = sessions.get(sessionID ?? '')
      if (s?.compacted) {
        s.compacted = false
        s.reminder = fetchContext(s.sessionInfo, false)
      }
      const text = await s?.reminder
      if (text) system.push(text)
    },

    async 'experimental.text.complete'({ sessionID }, { text }) {
      session(sessionID).reply = text
    },

    async event({ event: { type, properties } }) {
      if (properties.part?.type === 'compaction') session(properties.part.sessionID).compaction = properties.part
      const s = sessions.get(properties.sessionID ?? '')
      if (type === 'session.compacted' && s?.compaction) {
        s.compacted = true
        s.reply = undefined // that text was the compaction's summary
        await sendFact(s.sessionInfo, { event: 'compacted', trigger: s.compaction.auto ? 'auto' : 'manual', compaction_id: s.compaction.id })
      } else if (type === 'session.idle' && s) {
        const { reply } = s
        s.reminder = s.reply = undefined
        if (reply) await sendFact(s.sessionInfo, { event: 'reply', reply })
      }
    },
  }
}
