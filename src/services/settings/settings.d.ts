/** Options that the user can edit, in the workspace's .harness-mobile/settings.yaml. A plugin's own data belongs in the store. */
interface SettingsService {
  /** Declares a namespace until the plugin stops. Its value is the stored section over `base` over the defaults. Throws if the name is taken or that value is refused. @param ns A lower-case letter, then those, digits or `-`. @param schema A JSON Schema of type object; give each field a `default`. The client's form edits booleans, numbers, strings, enums and nested objects; one array makes the whole namespace read-only there. `writeOnly: true` marks a secret, which only settings.yaml and plugins can set. */
  register(ns: string, schema: JsonSchema, options?: SettingsOptions): SettingsScope
  /** The frozen value of any namespace. */
  get(ns: string): any
  /** Merges `patch` into the stored section. @param expectedRevision If it is stale, the error has the code SETTINGS_CONFLICT. */
  update(ns: string, patch: object, expectedRevision?: number): Promise<void>
  /** Swaps the stored section. */
  replace(ns: string, section: object, expectedRevision?: number): Promise<void>
  /** Sets and removes paths of the stored section, as one write. */
  mutate(ns: string, ops: ({ op: 'set'; path: string[]; value: Json } | { op: 'unset'; path: string[] })[], expectedRevision?: number): Promise<void>
  /** Every namespace with its layers, secrets included. */
  describe(): { ns: string; schema: Json; value: any; revision: number; applies: 'live' | 'restart'; base?: Json; user?: Json }[]
  /** Always true. */
  writable: true
  /** Where settings.yaml is. */
  documentPath: string
}
/** `validate` throws to refuse a value. `applies` tells the user when a change takes effect. */
type SettingsOptions = { base?: object; applies?: 'live' | 'restart'; validate?(value: any): void }
/** One namespace. */
interface SettingsScope {
  /** The present value, frozen. Call it at each use, so that edits take effect. */
  get(): any
  /** Calls `watcher` after each change of the value, one call at a time. */
  watch(watcher: (next: any, previous: any) => unknown): Disposer
  /** Merges `patch` into the stored section, and resolves when it is on disk. An array is replaced whole. */
  update(patch: object): Promise<void>
  /** Swaps the stored section. */
  replace(section: object): Promise<void>
}
/** The events that `ctx.on` can hear. */
interface Events {
  /** The value of a namespace has changed, by a write (`update`) or by an edit of the file (`provider`). */
  'settings/updated'(ns: string, next: any, previous: any, source: 'update' | 'provider'): void
  /** The stored section of a namespace has changed. */
  'settings/document-updated'(ns: string, revision: number): void
}
