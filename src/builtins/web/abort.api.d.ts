/** As on the web. */
declare class AbortController { signal: AbortSignal; abort(reason?: unknown): void }
/** As on the web. */
declare class AbortSignal extends EventTarget { private constructor(); static abort(reason?: unknown): AbortSignal; static timeout(delay: number): AbortSignal; static any(signals: AbortSignal[]): AbortSignal; aborted: boolean; reason: any; onabort: (() => void) | null; throwIfAborted(): void }
