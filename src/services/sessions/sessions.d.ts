/** The conversations that the host has been told of. A tool finds its own at `exec.agent.session`. */
interface SessionsService {
  /** One session. */
  get(id: string): Session | undefined
  /** All sessions, oldest first. */
  list(): Session[]
}
/** A read-only copy of one conversation's log, as far as the client has synced it. */
interface Session {
  /** The client's id for it. */
  id: string
  /** When the host first saw it, and the workspace. */
  header: SessionHeader
  /** The whole log as it is now, frozen. */
  events: readonly SessionEvent[]
  /** The same as `events`, or the part of it from the seq `from` up to, but without, `to`. */
  snapshotEvents(from?: number, to?: number): readonly SessionEvent[]
  /** The same as `events`: no session here inherits any. */
  ownEvents(): readonly SessionEvent[]
  /** One event, without building the others. */
  eventAt(seq: number): SessionEvent | undefined
  /** The length of the log. */
  seq: number
  /** The seqs of the messages that the model sees now, and how often some were replaced by a compaction. */
  surface: { nodes: number[]; replaceGeneration: number }
  /** The messages that the model sees now. A tool's result has the role `user` and the source kind `tool`. */
  deriveMessages(): SessionMessage[]
  /** The provider and model of the last request. */
  requestContext(): Record<string, any> | undefined
  /** The settings, system prompt and tools of the last request. */
  requestHeader(): { config: Record<string, any>; system?: string; tools?: ToolSchema[] } | undefined
}
/** `createdAt` is in ms since 1970. */
type SessionHeader = { version: 0; id: string; createdAt: number; cwd: string }
/** An entry of the log. `type` is an open set. The `data` of `user/message` is a SessionMessage; that of `assistant/message` and `tool/result` has one as `message`; that of `tool/call` is `{callId, name, arguments}`. Others are `turn/start`, `turn/end`, `step/start`, `step/end` and `session/title`. */
type SessionEvent = { type: string; seq: number; time: number; data: any; surfaceOp?: 'append' | { op: 'replace'; start: number; end: number }; sourceEventSeqs?: number[] }
/** A message of a session. `source.kind` is `user` for what the person typed, `model`, `tool`, `plugin` and so on. */
type SessionMessage = { id: string; role: 'user' | 'assistant'; source: { kind: string }; content: MessageBlock[] }
/** A part of a message. */
type MessageBlock = { type: 'text' | 'reasoning'; text: string } | { type: 'tool-call'; id: string; name: string; arguments: string } | { type: 'tool-result'; toolCallId: string; isError: boolean; content: MessageBlock[] }
/** The events that `ctx.on` can hear. */
interface Events {
  /** A session id is used for the first time. */
  'session/created'(session: Session): void
  /** Follows `session/created`. */
  'agent/created'(created: { agent: Agent }): void
  /** The client has synced one more entry of a session's log. */
  'session/event'(session: Session, event: SessionEvent): void
}
