/** The tools that the model can call, shared by all sessions. Always on `ctx`. */
interface ToolsService {
  /** Offers a tool to the model until the plugin stops. Throws if its name is taken. @param tool A definition, or what `harness.defineTool` made of one. */
  register(tool: ToolDefinition | Tool): Disposer
  /** Denies a call of any of this host's tools when `check` gives a string, which is the reason. It runs after `tools/pre-execute`. */
  guard(check: (exec: ToolExecution) => string | void): Disposer
  /** Describes every tool, in order of registration. */
  schemas(): ToolSchema[]
  /** Describes one tool. A plugin cannot call tools. */
  get(name: string): ToolSchema | undefined
}
/** The plugin's link to the host. */
interface Harness {
  /** Checks a definition and makes a tool of it, for `ctx.tools.register`. One error lists every fault. */
  defineTool(definition: ToolDefinition): Tool
  /** The same as `ctx.tools.register(tool)`. */
  registerTool(ctx: Context, tool: Tool): Disposer
}
/** A JSON Schema (2020-12, or a declared draft-07) of at most 64 KiB, without remote references. */
type JsonSchema = Record<string, any>
/** What the model is told of a tool. */
type ToolSchema = { name: string; description: string; parameters: JsonSchema }
/** A checked tool. */
type Tool = Readonly<ToolSchema>
/** A piece of a result, usually `{type: 'text', text}`. */
type ContentBlock = { type: string; [key: string]: Json | undefined }
/** A tool as its author writes it. */
interface ToolDefinition {
  /** 1 to 64 letters, digits, `_` or `-`. */
  name: string
  /** Tells the model when to use the tool. */
  description: string
  /** A JSON Schema with `type: 'object'`, or a map from names to schemas, each with an optional `required: true`. It is enforced. A module gets each `default` filled in, and a function body does not. A `null` that it refuses in an optional field counts as left out. No name may look like a credential's. */
  parameters?: JsonSchema
  /** Another name for `parameters`. */
  inputSchema?: JsonSchema
  /** Another name for `parameters`. */
  input_schema?: JsonSchema
  /** A name for people, which MCP clients show. */
  title?: string
  /** Hints for MCP clients. Their plan modes allow only a tool with `readOnlyHint: true`. */
  annotations?: { title?: string; readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean; openWorldHint?: boolean }
  /** Gives the tool's value, which is plain JSON. Throwing fails the call. @param args Validated and frozen. */
  execute(args: any, exec: ToolExecution): unknown
  /** `schema` is enforced on the value. `render` replaces the default content, which is the value as text. `presentationMeta` gives the result's `meta`. */
  output?: { schema?: JsonSchema; render?(args: any, value: any): ContentBlock[]; presentationMeta?(args: any, value: any): Json }
  /** Runs last, on failures too. Anything but undefined replaces the content. */
  finalizeContent?(exec: ToolExecution, result: ToolResult): ContentBlock[] | undefined
  /** Ends the call after this many ms, and aborts its signal. */
  timeoutMs?: number
}
/** One call of a tool. */
interface ToolExecution {
  /** The tool's name. */
  name: string
  /** The frozen arguments. */
  arguments: any
  /** The client's id for the call. */
  callId: string
  /** The same as `callId`. */
  rootCallId: string
  /** The calling session's agent; `agent.session` has its log. */
  agent: Agent
  /** Aborted when the call times out or is cancelled. */
  signal: AbortSignal
  /** Tells an MCP client that asked for it how far the tool is. `progress` must grow. Elsewhere it does nothing. */
  progress(report: { progress: number; total?: number; message?: string }): void
  /** Adds a message to the result's `additionalContexts`. */
  deferContext(message: Json): void
  /** Sets `concludesTurn` on a successful result. */
  concludeTurn(): void
}
/** How a call ended. */
type ToolResult = { isError: boolean; value?: any; error?: { message: string; stack?: string; info?: { name: string; code: string } }; content?: ContentBlock[]; meta?: Json; additionalContexts?: Json[]; concludesTurn?: true }
/** A verdict on a call. `ask` denies too, as the host has nobody to ask. */
type PreDecision = { kind: 'allow' } | { kind: 'deny' | 'ask'; reason?: string }
/** A verdict on a result. `accept` may replace its content or its value, but not both. */
type PostDecision = { kind: 'accept'; content?: ContentBlock[]; value?: Json; additionalContexts?: Json[] } | { kind: 'block'; feedback: ContentBlock[]; additionalContexts?: Json[] }
/** The events that `ctx.on` can hear. */
interface Events {
  /** Before a tool of this host runs; the client's own tools never pass here. Return `next()` to allow it. @mode waterfall */
  'tools/pre-execute'(exec: ToolExecution, next: () => Promise<PreDecision>): PreDecision | Promise<PreDecision>
  /** Around a tool of this host. Return `next()`, or a result of your own. @mode waterfall */
  'tools/execute'(exec: ToolExecution, next: () => Promise<ToolResult>): ToolResult | Promise<ToolResult>
  /** After a tool of this host, to change or block its result. @mode waterfall */
  'tools/post-execute'(exec: ToolExecution, result: ToolResult, next: () => Promise<PostDecision>): PostDecision | Promise<PostDecision>
  /** A tool of this host has given its final result. */
  'tools/result'(exec: ToolExecution, result: ToolResult): void
  /** A tool of this host was added or removed. */
  'tools/change'(): void
}
