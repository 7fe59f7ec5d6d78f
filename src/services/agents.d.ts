/** One agent for each session, and the initiator: the agent whose tool call is running. */
interface AgentsService {
  /** The agent of a session. */
  get(id: string): Agent | undefined
  /** All agents, oldest first. */
  list(): Agent[]
  /** The same as `list`. */
  roots(): Agent[]
  /** The initiator. It follows `await`, `then` and timers. Handlers and commands start with none. */
  currentInitiator(): Agent | undefined
  /** The initiator; throws if there is none. */
  requireInitiator(): Agent
  /** Runs `work` with `agent` as the initiator. */
  withInitiator<Result>(agent: Agent, work: () => Result): Result
  /** Runs `work` with no initiator. */
  withoutInitiator<Result>(work: () => Result): Result
}
/** The agent of a session. Its loop runs in the client, so a plugin can read its session but cannot steer it. */
type Agent = { id: string; session: Session; status: 'idle' }
