// This plugin applies the options of one run to DSH, without changing the user's settings.

/**
 * @typedef {object} Options
 * @property {'read-only' | 'ask' | 'workspace' | 'full'} access
 * @property {boolean} asks Whether the agent may ask to exceed its access level.
 * @property {string} model MODEL or PROVIDER/MODEL; empty leaves the choice to DSH.
 * @property {string} effort
 * @property {string} systemPrompt
 * @property {string[]} trusted The MCP servers whose tools change nothing.
 * @property {string} only If set, the options apply only to this session and its subagents.
 */

export const name = 'handoff-turn'
export const inject = ['llm', 'systemPrompt']

const sandboxes = { 'read-only': 'read-only', ask: 'workspace-write', workspace: 'workspace-write', full: 'danger-full-access' }

// These tools change nothing themselves. Calls made by subagents and scripts are
// checked separately.
const readOnlyTools = [
  'read', 'read_image', 'glob', 'grep', 'web_search', 'web_fetch', 'skill', 'todo_write',
  'ask_user_question', 'exit_plan_mode', 'get_goal', 'create_goal', 'update_goal', 'job_list', 'job_output', 'job_kill',
  'subagent', 'subagent_fork', 'list_agents', 'send_message', 'interrupt_agent', 'report',
]

/**
 * @param {import('../plugin/hosts.d.ts').DSH} ctx
 * @param {Options} options
 */
export function apply(ctx, { access, asks, model, effort, systemPrompt, trusted, only }) {
  const sessionIds = new Set([only])
  /** @param {import('../plugin/hosts.d.ts').Agent} [agent] */
  const appliesTo = (agent) => !only || sessionIds.has(agent?.session.id ?? '')

  // Set the access on every start, because a session remembers its previous one. A
  // subagent inherits its parent's.
  ctx.on('agent/session-start', ({ agent }) => {
    const { session } = agent
    if (session.header.origin === 'subagent') {
      if (sessionIds.has(session.header.parentSession ?? '')) sessionIds.add(session.id)
    } else if (appliesTo(agent)) {
      session.append('sandbox/mode', { mode: sandboxes[access] })
      session.append('approval/policy', { policy: asks ? 'ask' : 'never' })
    }
  })

  ctx.on('tools/pre-execute', async (call, next) => {
    const decision = await next()
    const alwaysAllowed = readOnlyTools.includes(call.name) || trusted.some((server) => call.name.startsWith(`mcp__${server}__`))
    if (decision.kind !== 'allow' || alwaysAllowed || !appliesTo(call.agent)) return decision
    if (access === 'ask') return { kind: 'ask' }
    const sandboxed = call.name === 'bash' || call.name === 'pwsh'
    return access === 'read-only' && !sandboxed ? { kind: 'deny', reason: 'Refused: this run is read-only.' } : decision
  }, { prepend: true })

  ctx.on('agent/request', async ({ agent }, next) => {
    const request = { ...(await next()) }
    if (!appliesTo(agent)) return request
    const provider = ctx.llm.listProviders().find(({ id }) => model.startsWith(`${id}/`))?.id
    const chosen = provider ? model.slice(provider.length + 1) : model
    if (chosen && chosen !== request.model) delete request.reasoningEffort // it was set for the previous model
    request.provider = provider ?? request.provider
    request.model = chosen || request.model
    return effort ? { ...request, reasoningEffort: effort } : request
  }, { prepend: true })

  // Pass the prompt as a variable. In a section's text, DSH would expand any {{…}} in it.
  if (systemPrompt) {
    ctx.systemPrompt.variable('handoff', () => systemPrompt)
    ctx.systemPrompt.section({ name, order: 1000, text: '{{handoff}}' })
  }
}
