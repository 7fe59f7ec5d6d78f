/** The events that `ctx.on` can hear. */
interface Events {
  /** A run of any plugin has started, the listener's own included. */
  'cordis/dynamic-package'(run: { pluginId: string; packageId: string; pluginRunId: string; name: string }): void
  /** A run of any plugin has been stopped, and its effects undone. */
  'cordis/dynamic-retract'(run: { pluginId: string; packageId: string; pluginRunId: string }): void
}
