/** The skills that the client has synced, and those that plugins add for one another. */
interface SkillsService {
  /** All skills, by name, without their content. */
  list(): Promise<SkillSummary[]>
  /** The same list, wrapped. */
  snapshot(): Promise<{ skills: SkillSummary[]; complete: true }>
  /** One whole skill. */
  get(name: string): Promise<(SkillSummary & { content: string; path?: string }) | undefined>
  /** Adds a skill until the plugin stops. If its name is taken, the holder stays. @param skill Its name is in kebab-case. */
  register(skill: Partial<SkillSummary> & { name: string; description: string; content: string }): Disposer
}
/** A skill without its content. */
type SkillSummary = { name: string; description: string; whenToUse?: string; invocation: { modelInvocable: boolean; userInvocable: boolean }; source: string; provider: string; resourceBase?: { kind: 'directory'; path: string } }
/** The events that `ctx.on` can hear. */
interface Events {
  /** A skill was added or removed. */
  'skills/change'(): void
}
