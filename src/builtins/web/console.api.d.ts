/** Writes to the plugin's log, which `cordis_inspect_self` shows, and to the host's stderr. */
declare const console: Record<'log' | 'info' | 'warn' | 'error' | 'debug', (...values: unknown[]) => void>
