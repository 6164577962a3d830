import { execFile } from 'node:child_process'

/** @type {{program: string, harness: string}} */
export const installed = { program: 'handoff', harness: '' }

/** @typedef {{context?: string, steer?: string}} Answer */

/** @type {Promise<Answer>} */
let latest = Promise.resolve({})

/**
 * Tells handoff a fact, after all earlier ones. Any failure is an empty answer.
 * @param {import('./hosts.d.ts').Whose | Promise<import('./hosts.d.ts').Whose>} whose
 * @param {import('./hosts.d.ts').Fact} fact
 */
export function tell(whose, fact) {
  latest = latest
    .then(async () => JSON.parse(await run(JSON.stringify({ ...(await whose), ...fact }))) ?? {})
    .catch(() => ({}))
  return latest
}

/**
 * Returns what the model is to hear in its next request, which is mostly nothing.
 * @param {Parameters<typeof tell>[0]} whose
 * @param {boolean} first Whether it is the first since the session began or was resumed.
 */
export async function news(whose, first) {
  const answers = [first ? await tell(whose, { event: 'start' }) : {}, await tell(whose, { event: 'prompt' })]
  return answers.flatMap((answer) => answer.context ?? []).join('\n\n')
}

/** @param {string | import('./hosts.d.ts').Part[]} content */
export function textOf(content) {
  return typeof content === 'string' ? content : content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n')
}

/**
 * @param {string} input
 * @returns {Promise<string>}
 */
function run(input) {
  return new Promise((resolve, reject) => {
    const options = { timeout: 10_000, killSignal: /** @type {const} */ ('SIGKILL'), windowsHide: true }
    const child = execFile(installed.program, ['hook', installed.harness], options, (error, output) => (error ? reject(error) : resolve(output)))
    child.stdin?.on('error', reject).end(input)
  })
}
