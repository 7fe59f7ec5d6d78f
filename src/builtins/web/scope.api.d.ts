/** The global object. */
declare const self: typeof globalThis
/** Names the host. */
declare const navigator: { userAgent: string; language: string; languages: string[]; hardwareConcurrency: number }
/** Writes an error to the plugin's log. */
declare function reportError(error: unknown): void
