// The fields of the API's responses that the page reads. The Go types define them.

type Status = "queued" | "running" | "waiting" | "success" | "error" | "interrupted";
type Outcome = "ok" | "failed" | "not_run" | "unknown";
type Markdown = (string | { tag: keyof HTMLElementTagNameMap; href?: string; start?: number; children?: Markdown })[];

interface Tokens {
	input_tokens: number;
	output_tokens: number;
	cache_read_input_tokens: number;
	cache_creation_input_tokens: number;
	cost_usd: number;
}

interface RunOptions {
	model: string;
	account?: string;
	access: string;
}

/** What the person has chosen in the pickers. The server fills in the rest. */
interface Chosen extends Partial<RunOptions> {
	backend: string;
	host?: string;
}

interface Run extends RunOptions {
	id: string;
	task: string;
	title: string;
	backend: string;
	cwd: string;
	mode?: string;
	parent?: string;
	beside?: string;
	lead?: string;
	started_at: string;
	ended_at: string | null;
	waiting_until?: string;
	status: Status;
	error_kind: string;
	error?: string;
	usage: Tokens;
	cost_source?: "backend" | "table" | "harness" | "unknown" | "none";
	cost_partial?: boolean;
	cost_notional?: boolean;
	changed_files: string[];
	checkpoint?: string;
	takeover?: "created" | "verifying" | "active" | "failed";
	pending?: AgentRequest & { id: string };
	answer?: Markdown;
	actions?: Action[];
	failure?: { summary: string; next: string; controls: string[] };
	message_id?: string;
	unsent?: boolean;
	can_resend?: boolean;
	replaced?: boolean;
	host?: string;
	host_error?: string;
	host_seen_at?: string;
	retry_of?: string;
	after?: string[];
	waiting_for?: string[];
	rivals?: string[];
	review_of?: string;
	check?: Verdicts["check"];
	review?: Verdicts["review"];
}

interface Verdicts {
	check?: "" | "passed" | "failed";
	review?: "" | "approved" | "changes" | "missing";
}

/** A row of `handoff status`. */
interface TaskStatus extends Verdicts {
	task: string;
	title: string;
	backend: string;
	state: "needs-you" | "conflict" | "failed" | "ready" | "running" | "queued";
	host?: string;
	as_of?: string;
	branch: string;
	worktree: boolean;
	added: number;
	removed: number;
	reason: string;
	stopped: boolean;
	folder: string;
	action: string;
	target: string;
}

interface Rival extends Verdicts {
	id: string;
	backend: string;
	status: Status;
	added: number;
	removed: number;
	seconds: number;
	cost_usd: number;
	cost_known: boolean;
	answer: string;
	markdown?: Markdown;
	host?: string;
}

/** The options that only a new task has. */
interface Policy {
	check?: string;
	review?: string;
	attempts?: number;
	fallback?: string[];
	after?: string[];
	rivals?: string[];
	land?: boolean;
}

interface Action {
	kind: "apply" | "land" | "resolve" | "discard";
	at: string;
	files?: number;
	branch?: string;
	commits?: string[];
	detail?: string;
}

interface Work {
	files: FileDiff[];
	commits: { id: string; subject: string }[];
	onto: string;
	outcome: "" | "landed" | "discarded";
	undone?: string[];
}

interface FileDiff {
	path: string;
	old_path?: string;
	kind: string;
	old_mode?: string;
	mode?: string;
	binary: boolean;
	added: number;
	removed: number;
	hunks: string;
	cut: boolean;
	applied: boolean;
}

interface AgentRequest {
	kind: "command" | "edit" | "tool" | "question" | "plan";
	tool?: string;
	text: string;
	detail?: string;
	options?: string[];
	descriptions?: Record<string, string>;
	multiple?: boolean;
	markdown?: Markdown;
}

interface Todo {
	text: string;
	status: "pending" | "in_progress" | "completed";
}

interface AgentEvent {
	kind: "prompt" | "message" | "reasoning" | "command" | "edit" | "tool_call" | "plan" | "compaction" | "permission" | "error";
	partial?: boolean;
	id?: string;
	subagent?: boolean;
	text?: string;
	markdown?: Markdown;
	tool?: string;
	output?: string;
	outcome?: Outcome;
	exit_code?: number | null;
	path?: string;
	diff?: string;
	added?: number;
	removed?: number;
	attachment?: string;
	summary?: string;
	todos?: Todo[];
	trigger?: string;
	request?: AgentRequest;
}

/** An event of a run, and where it goes. See event.Change. */
interface PlacedEvent extends AgentEvent {
	place: number;
	append?: boolean;
}

interface Conversation {
	runs: Run[];
	delegated: Run[];
	folder: string;
	host: string;
	origin: string;
	busy: string;
	worktree: boolean;
}

interface Update {
	task?: Conversation;
	reset: boolean;
	excerpts: { run: string; events: PlacedEvent[] }[];
	earlier: { run: string; offset: number } | null;
}

interface TaskSummary {
	id: string;
	title: string;
	project: string;
	backend: string;
	status: Status;
	asking: boolean;
	updated_at: string;
	host?: string;
	review_of?: string;
	snippet?: string;
}

interface Choices {
	backends: BackendChoice[];
	hosts: string[];
	default: string;
	cwd: string;
	problem?: string;
}

interface BackendChoice extends RunOptions {
	name: string;
	description: string;
	title: string;
	fixed_model: boolean;
	lists_models: boolean;
	levels: { name: string; summary: string }[];
	accounts: { id: string; name: string }[];
	slash_commands: { name: string; summary: string; argument?: string; upkeep?: boolean }[];
	first_suggestions: Suggestion[];
	suggestions: Suggestion[];
	problem: string;
}

interface Suggestion {
	word: string;
	argument?: string;
	summary: string;
}

interface MessagePreview {
	action: "" | "new_task" | "follow_up" | "switch" | "side_task";
	backend: string;
	explicit: boolean;
	options: RunOptions | null;
	account_locked: string;
}

interface Model {
	id: string;
	name: string;
}

interface Reference {
	title: string;
	messages: { role: string; text: string }[];
}

interface Preview {
	text: string;
	parts: Record<string, string | undefined>;
	options: RunOptions;
	digest: string;
}

interface Checkpoint {
	title: string;
	source: { backend?: string; harness?: string; model?: string; cwd?: string };
	task: string;
	mode: string;
	omit: string[] | null;
	note: string;
	conversation: { role: string; text?: string; markdown?: Markdown }[];
	plan: Markdown | null;
	todos: Todo[] | null;
	files: { path: string }[] | null;
	evidence: { command: string; outcome: Outcome; exit_code: number | null; lines?: string[]; output?: string }[] | null;
	workspace?: { head?: string; branch?: string; files?: { path: string; status: string }[] };
}

interface Session {
	harness: string;
	session_id: string;
	cwd: string;
	title: string;
	updated_at: string;
	task: string;
	role?: string;
	snippet?: string;
}

interface Ticket {
	path: string;
	project: string;
	description: string;
	updated_at: string;
	stale: boolean;
	start_prompt: string;
	next: string[];
	markdown: Markdown;
}

interface CostTotal {
	cost_usd: number;
	cost_sources: string[];
	cost_unknown_runs: number;
	cost_notional_usd: number;
}

interface Usage extends Tokens, CostTotal {
	day: string;
	backend: string;
	runs: number;
}

interface Harness {
	type: string;
	title: string;
	fixed_model: boolean;
	endpoint: boolean;
	accounts: boolean;
	mcp: boolean;
	skills: boolean;
}

interface Login {
	logged_in: boolean | null;
	login_method: string;
	problem: string;
}

interface Backend extends Login {
	name: string;
	description: string;
	harness: string;
	title: string;
	model: string;
	version: string;
	default: boolean;
	configured: boolean;
	installed: boolean;
	capabilities: string[];
}

interface BackendSettings {
	description: string;
	model: string;
	url: string;
	key_variable: string;
	login: boolean;
	inherit_env: boolean | null;
	price: Record<string, number> | null;
}

interface Quota {
	used_percent: number;
	resets_at?: string;
}

interface Account extends Login {
	harness: string;
	id: string;
	name: string;
	home: string;
	in_use: boolean;
	five_hour: Quota | null;
	seven_day: Quota | null;
}

interface McpServer {
	name: string;
	harness: string;
	project: string;
	command: string;
	args: string[];
	enabled: boolean;
	exception: boolean;
	overridden: boolean;
	statuses: { harness: string; status: string; tools: string[]; problem: string }[];
}

interface Skill {
	name: string;
	description: string;
	folder: string;
	scope: "global" | "project";
	harnesses: string[];
	enabled: boolean;
	linked: boolean;
}
