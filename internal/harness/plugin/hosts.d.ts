// The parts of each harness's plugin interface that our plugins use.

/** The input of `handoff hook`. harness.PluginHooks describes the protocol. */
export interface Fact {
  event: 'start' | 'prompt' | 'compacted' | 'reply' | 'failed' | 'typed'
  error?: string
  prompt?: string
  trigger?: 'auto' | 'manual'
  compaction_id?: string
  reply?: string
}

export interface SessionInfo {
  session_id: string
  cwd: string
  origin: 'main' | 'subagent' | 'fork'
}

export interface Part {
  type: string
  text?: string
}

type Maybe<T> = T | undefined | void | Promise<T | undefined | void>

// Pi and Oh My Pi

export interface PiMessage {
  role: string
  content: string | Part[]
  stopReason?: string
  errorMessage?: string
}

export interface PiContext {
  cwd: string
  sessionManager: {
    getSessionId(): string
    getHeader(): { parentSession?: string } | null
    getEntries(): { type: string }[]
  }
  ui: {
    notify(message: string, level: 'warning'): void
    select(title: string, options: string[]): Promise<string | undefined>
  }
}

type PiCustomMessage = { customType: string; content: string; display: boolean }

interface PiEvents {
  /** Pi reads `action`, and Oh My Pi reads `handled`. */
  input: [{ text: string }, { action: 'handled'; handled: true }]
  before_agent_start: [{ systemPrompt: string }, { systemPrompt?: string; message?: PiCustomMessage }]
  context: [{ messages: PiMessage[] }, { messages: PiMessage[] }]
  tool_call: [{ toolName: string; input: unknown }, { block: true; reason: string }]
  session_compact: [{ compactionEntry: { id: string }; reason?: string }, never]
  agent_end: [{ messages: PiMessage[] }, never]
  // Oh My Pi only
  auto_compaction_start: [unknown, never]
  auto_compaction_end: [unknown, never]
  session_stop: [{ messages: PiMessage[] }, { continue: true; additionalContext: string }]
}

export interface Pi {
  on<E extends keyof PiEvents>(name: E, handler: (event: PiEvents[E][0], ctx: PiContext) => Maybe<PiEvents[E][1]>): void
  sendMessage(message: PiCustomMessage, options: { deliverAs: 'followUp'; triggerTurn: boolean }): unknown
  /** Available since Pi 1. */
  registerMcpServer?(name: string, server: { command: string; args: string[]; exposure: 'direct' }): void
}

// DSH

export interface SessionEvent {
  type: string
  data: { turn?: number | null; compactionId?: string; error?: string; message?: { content: Part[] } }
}

export interface Session {
  id: string
  header: { cwd?: string; origin?: string; parentSession?: string }
  events: readonly SessionEvent[]
  append(type: string, data: object): void
}

export interface Message {
  id: string
  role: 'user'
  source: { kind: string; plugin?: string }
  content: Part[]
}

export interface Agent {
  session: Session
  steer(message: Message): void
}

/** A listener that can change the decision of the listeners after it. */
type Middleware<Payload, Decision> = (payload: Payload, next: () => Promise<Decision>) => Promise<Decision>

interface DSHEvents {
  'session/event': (session: Session, event: SessionEvent) => void
  'agent/session-start': (payload: { agent: Agent }) => void
  'agent/turn-stopping': (payload: { agent: Agent }) => Promise<void>
  'agent/pre-step': Middleware<{ agent: Agent; step: number }, { kind: 'reject' } | { kind: 'enter'; messages: Message[] }>
  'agent/request': Middleware<{ agent: Agent }, { provider: string; model: string; reasoningEffort?: string }>
  'tools/pre-execute': Middleware<{ name: string; agent?: Agent }, { kind: 'allow' | 'ask' } | { kind: 'deny'; reason: string }>
}

export interface DSH {
  on<E extends keyof DSHEvents>(name: E, listener: DSHEvents[E], options?: { prepend: boolean }): void
  llm: { listProviders(): { id: string }[] }
  systemPrompt: {
    variable(name: string, value: () => string): void
    section(section: { name: string; order: number; text: string }): void
  }
}

// OpenCode

export interface OpenCode {
  directory: string
  client: { session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string; title: string } }> } }
}

interface OpenCodePart extends Part {
  id: string
  sessionID: string
  messageID: string
  synthetic?: boolean
  auto?: boolean
}

export interface OpenCodeHooks {
  event(input: { event: { type: string; properties: { sessionID?: string; part?: OpenCodePart } } }): Promise<void>
  'chat.message'(input: { sessionID: string }, output: { message: { id: string }; parts: OpenCodePart[] }): Promise<void>
  'experimental.chat.system.transform'(input: { sessionID?: string }, output: { system: string[] }): Promise<void>
  'experimental.text.complete'(input: { sessionID: string }, output: { text: string }): Promise<void>
}
