/** Text for the model's system prompt, in every session. The client fetches it at the start of each agent run. */
interface SystemPromptService {
  /** Adds a section of standing instructions. While one is `complete`, it is the only section. */
  section(section: PromptPart & { complete?: boolean }): Disposer
  /** Adds a context: facts of the moment, which the client keeps apart from the sections. */
  context(context: PromptPart): Disposer
  /** Gives `{{name}}` a value. A text with a placeholder that has none is left out. @param name Lower-case letters, digits and `_`. */
  variable(name: string, value: (asker: PromptAsker) => string | undefined): Disposer
  /** Builds the prompt as the client would get it. */
  assemble(asker?: PromptAsker): Promise<PromptAssembly>
}
/** `name` has up to 124 letters, digits or `_ . / : -`. A lower `order` comes first; the host's own are 115 and 116. A function must be synchronous. */
type PromptPart = { name: string; order: number; text: string | ((asker: PromptAsker) => string) }
/** Whom the prompt is for. */
type PromptAsker = { agent?: Agent }
/** The whole prompt. */
type PromptAssembly = { sections: { name: string; text: string }[]; contexts: { name: string; text: string }[]; tools: ToolSchema[]; variables: Record<string, string | null | undefined> }
/** The events that `ctx.on` can hear. */
interface Events {
  /** The prompt is being built. Return `await next()`, changed as you like. @mode waterfall */
  'system-prompt/assemble'(assembly: PromptAssembly, asker: PromptAsker, next: () => Promise<PromptAssembly>): PromptAssembly | Promise<PromptAssembly>
  /** A section, context or variable was added or removed. */
  'system-prompt/change'(): void
}
