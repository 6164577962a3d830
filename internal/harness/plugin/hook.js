import { execFile } from 'node:child_process'

/** @type {{program: string, harness: string}} */
export const installed = { program: 'handoff', harness: '' }

/** @typedef {{context?: string, steer?: string, notice?: string, block?: string}} Answer */

/** @type {Promise<Answer>} */
let lastCall = Promise.resolve({})

/**
 * Sends a fact to `handoff hook` after all earlier calls have finished. On any failure
 * it returns an empty answer.
 * @param {import('./hosts.d.ts').SessionInfo | Promise<import('./hosts.d.ts').SessionInfo>} sessionInfo
 * @param {import('./hosts.d.ts').Fact} fact
 */
export function sendFact(sessionInfo, fact) {
  lastCall = lastCall
    .then(async () => JSON.parse(await run(JSON.stringify({ ...(await sessionInfo), ...fact }))) ?? {})
    .catch(() => ({}))
  return lastCall
}

/**
 * Returns the text to add to the model's next request. It is usually empty.
 * @param {Parameters<typeof sendFact>[0]} sessionInfo
 * @param {boolean} first Whether this is the first request since the session began or was resumed.
 */
export async function fetchContext(sessionInfo, first) {
  const answers = [first ? await sendFact(sessionInfo, { event: 'start' }) : {}, await sendFact(sessionInfo, { event: 'prompt' })]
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
