// This extension applies the options of one run to Pi. It reads them from turn.json in
// the same folder.
import { readFileSync } from 'node:fs'

/**
 * @typedef {object} Options
 * @property {'read-only' | 'ask' | 'workspace' | 'full'} access
 * @property {string} systemPrompt
 * @property {string[]} readers The tools that change nothing.
 * @property {string[]} tools The only tools that a read-only run may use.
 * @property {{name: string, command: string, args: string[], trusted: boolean}[]} servers
 */

/** @param {import('../plugin/hosts.d.ts').Pi} pi */
export default function (pi) {
  /** @type {Options} */
  const { access, systemPrompt, readers, tools, servers } = JSON.parse(readFileSync(new URL('turn.json', import.meta.url), 'utf8'))

  for (const { name, command, args } of servers) {
    pi.registerMcpServer?.(name, { command, args, exposure: 'direct' })
  }

  pi.on('before_agent_start', (event, ctx) => {
    if (servers.length > 0 && !pi.registerMcpServer) {
      ctx.ui.notify('This Pi cannot use MCP servers, so the agent has only its prompt. Update Pi.', 'warning')
    }
    return systemPrompt ? { systemPrompt: `${event.systemPrompt}\n\n${systemPrompt}` } : undefined
  })

  // dialog.go parses the title of this question, and tool.go matches the "Refused: "
  // prefix of a reason.
  pi.on('tool_call', async ({ toolName, input }, ctx) => {
    const trusted = servers.some((server) => server.trusted && toolName.startsWith(`mcp__${server.name}__`))
    if (access === 'workspace' || access === 'full' || trusted || readers.includes(toolName)) return
    if (access === 'read-only' && !tools.includes(toolName)) return { block: true, reason: 'Refused: this run is read-only.' }
    const choice = await ctx.ui.select(`handoff: allow ${toolName}?\n${JSON.stringify(input, null, 1)}`, ['Allow', 'Refuse'])
    if (choice === 'Allow') return
    return { block: true, reason: `Refused: ${choice?.replace(/^Refuse ?/, '') || 'the user said no.'}` }
  })
}
