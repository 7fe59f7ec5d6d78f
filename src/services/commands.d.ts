/** Slash commands, which the user types. They run without the model. */
interface CommandsService {
  /** Adds `/name` until the plugin stops. Throws if the name is taken. */
  register(command: CommandDefinition): Disposer
  /** All commands, by name. */
  list(agent?: Agent): { name: string; description: string; input?: CommandInput }[]
  /** The definition of one command. */
  find(agent: Agent | undefined, name: string): CommandDefinition | undefined
}
/** What `commands.register` takes. */
interface CommandDefinition {
  /** Without the slash: a lower-case letter, then up to 63 of those, digits, `_` or `-`. */
  name: string
  /** Shown in the list of commands. */
  description: string
  /** For a command that takes text after its name. */
  input?: CommandInput
  /** `false` keeps the input out of the client's log. */
  recordInput?: boolean
  /** Runs the command. A string is a success with that text. */
  handler(call: CommandCall): CommandResult | Promise<CommandResult>
}
/** The placeholder that the user is shown, and whether images may be attached. */
type CommandInput = { hint: string; images?: boolean }
/** One use of a command. `rawInput` is what follows the name, with its leading space. */
type CommandCall = { commandId: string; agent: Agent; rawInput: string; attachments: []; signal: AbortSignal }
/** What the user is shown. To an MCP client a command is a prompt: `text` is its message, and each block of `content` a further one. */
type CommandResult = string | { kind: 'success' | 'error'; text?: string; sourceEventSeq?: number; content?: ContentBlock[] }
/** The events that `ctx.on` can hear. */
interface Events {
  /** A command was added or removed. */
  'commands/change'(): void
}
