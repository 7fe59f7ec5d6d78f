// `@deepseek-ai/dsh-settings`.

import { TypeError } from 'host:intrinsics'

/** @param {string} name */
export function settingsNamespace(name) {
  if (/^[a-z][a-z0-9-]*$/.test(name)) return name
  throw new TypeError(`the settings namespace "${name}" must be a lower-case letter, and then those, digits or -`)
}

/**
 * Lets the user's settings go over the plugin's `config`.
 *
 * The host's settings service never goes away, so there is no falling back to `config` while the plugin runs.
 * @param {any} ctx
 * @param {string} name
 * @param {unknown} schema
 * @param {object} config
 * @param {{ setSource(read: () => unknown): void, onChange(): void, validate?(value: unknown): void }} hooks
 */
export function installSettingsSection(ctx, name, schema, config, hooks) {
  ctx.inject(['settings'], (/** @type {any} */ { settings }) => {
    const section = settings.register(name, schema, { base: config, validate: hooks.validate })
    hooks.setSource(() => section.get())
    hooks.onChange()
    section.watch(() => { hooks.onChange() })
  })
}
