/** As on the web. */
declare class AbortController { signal: AbortSignal; abort(reason?: unknown): void }
/** As on the web. */
declare class AbortSignal { private constructor(); static abort(reason?: unknown): AbortSignal; static timeout(delay: number): AbortSignal; static any(signals: AbortSignal[]): AbortSignal; aborted: boolean; reason: any; onabort: (() => void) | null; throwIfAborted(): void; addEventListener(type: 'abort', listener: () => void, options?: { once?: boolean }): void; removeEventListener(type: 'abort', listener: () => void): void }
