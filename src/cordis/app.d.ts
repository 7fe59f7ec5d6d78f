/** A checkpoint's reply. Returning nothing is `{kind: 'next'}`, which leaves the matter to other plugins and the app. */
type Decision<Reply> = void | { kind: 'next' } | Reply | Promise<void | { kind: 'next' } | Reply>
/** Which agent run a checkpoint belongs to. */
type AppRun = { checkpoint: string; agentId: string; runId: string }
/** Which step of an agent run. Both count from 1. */
type AppStep = AppRun & { turn: number; step: number }
/** A message of the conversation, as checkpoints give it. */
type AppMessage = { id: string; role: 'user' | 'assistant' | 'tool'; content: string; createdAtMilliseconds: number; toolCalls: { id: string; name: string; arguments: string }[]; reasoning?: string; toolCallId?: string; toolName?: string; isToolError?: boolean }
/** A call of any tool, the app's own included. The app's shell is the tool named `shell_execute`. `call.arguments` has the fields of that tool's own schema. */
type AppToolCall = AppStep & { call: { id: string; name: string; arguments: Record<string, any> }; risk: 'pure' | 'localState' | 'sensitiveRead' | 'sideEffect' | 'destructive'; summary: string }
/** A tool's result. */
type AppToolResult = { text: string; isError: boolean }
/** A verdict on a tool call. A plugin can tighten the app's own verdict, but never loosen it. `reason` may not be empty. */
type AppVerdict = { kind: 'allow' } | { kind: 'ask' } | { kind: 'deny'; reason: string }
/** The settings of a model request. `providerId` and `baseUrl` may not be changed, and `maxOutputTokens` is at least 128. */
type AppConfiguration = { providerId: string; baseUrl: string; model: string; reasoningMode: 'providerDefault' | 'off' | 'minimal' | 'low' | 'medium' | 'high' | 'xhigh' | 'max'; maxSteps: number; maxOutputTokens: number }
/** One piece of a model's answer. In a replacement, leave optional counts out rather than null. */
type AppStreamEvent = { kind: 'text' | 'reasoning'; text: string } | { kind: 'toolCallDelta'; index: number; id?: string | null; name?: string | null; arguments: string } | { kind: 'usage'; promptTokens: number; completionTokens: number; totalTokens: number } | { kind: 'finish'; reason: string }
/** One step of a model's stream. Only the phase `event` has an `event`. `request` is large, so read it only if you need it. */
type AppStream = AppStep & { streamId: string; phase: 'start' | 'event' | 'finish' | 'cancel' | 'error'; event?: AppStreamEvent; error?: string; request: { configuration: Record<string, any>; systemPrompt: string; messages: AppMessage[]; tools: ToolSchema[] } }
/** A message that waits for the agent. */
type AppInput = { id: string; text: string; disposition: 'queued' | 'steer'; createdAtMilliseconds: number }
