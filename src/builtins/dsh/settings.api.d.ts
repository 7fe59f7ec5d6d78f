/** Lets the user's settings go over a plugin's config. */
declare module '@deepseek-ai/dsh-settings' {
  export function settingsNamespace(name: string): string
  export function installSettingsSection<Value extends object>(ctx: Context, namespace: string, schema: unknown, config: Value, hooks: { setSource(read: () => Value): void; onChange(): void; validate?(value: Value): void }): void
}
