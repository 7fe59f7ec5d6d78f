/** Writes to the plugin's log, which `cordis_inspect_self` shows, and to the host's stderr. A `%s` stays as typed. */
declare const console: Record<'log' | 'info' | 'warn' | 'error' | 'debug' | 'table' | 'dir' | 'dirxml' | 'trace' | 'assert' | 'group' | 'groupCollapsed' | 'groupEnd' | 'count' | 'countReset' | 'time' | 'timeLog' | 'timeEnd' | 'clear', (...values: unknown[]) => void>
