export const DOMException: typeof globalThis.DOMException
/** Logs that `what` happened because of `error`. */
export function report(what: string, error: unknown): void
