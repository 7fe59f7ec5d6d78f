/** Writes to the plugin's log, which `cordis_inspect_self` shows, and to the host's stderr. */
declare const console: Record<'log' | 'info' | 'warn' | 'error' | 'debug', (...values: unknown[]) => void>
/** As on the web. */
declare function queueMicrotask(callback: () => void): void
/** A deep copy, as on the web. */
declare function structuredClone<Value>(value: Value, options?: { transfer?: ArrayBuffer[] }): Value
/** The Base64 of a string's UTF-8 bytes. */
declare function btoa(text: string): string
/** Decodes Base64 of either alphabet as UTF-8. */
declare function atob(base64: string): string
/** Random values. There is no `subtle`. */
declare const crypto: { randomUUID(): string; getRandomValues<Integers extends ArrayBufferView>(array: Integers): Integers }
/** A steady clock, in milliseconds. */
declare const performance: { now(): number; timeOrigin: number }
/** As on the web. */
declare class TextEncoder { encoding: string; encode(text?: string): Uint8Array; encodeInto(text: string, destination: Uint8Array): { read: number; written: number } }
/** As on the web. */
declare class TextDecoder { constructor(label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }); encoding: string; fatal: boolean; ignoreBOM: boolean; decode(bytes?: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string }
/** As on the web. */
declare class URL { constructor(url: string | URL, base?: string | URL); static canParse(url: string, base?: string): boolean; static parse(url: string, base?: string): URL | null; href: string; origin: string; protocol: string; username: string; password: string; host: string; hostname: string; port: string; pathname: string; search: string; searchParams: URLSearchParams; hash: string; toString(): string; toJSON(): string }
/** As on the web. */
declare class URLSearchParams { constructor(init?: string | URLSearchParams | Record<string, string> | string[][]); size: number; get(name: string): string | null; getAll(name: string): string[]; has(name: string, value?: string): boolean; set(name: string, value: string): void; append(name: string, value: string): void; delete(name: string, value?: string): void; sort(): void; forEach(visit: (value: string, name: string) => void): void; keys(): IterableIterator<string>; values(): IterableIterator<string>; entries(): IterableIterator<[string, string]>; toString(): string; [Symbol.iterator](): IterableIterator<[string, string]> }
/** As on the web. */
declare class AbortController { signal: AbortSignal; abort(reason?: unknown): void }
/** As on the web. */
declare class AbortSignal { private constructor(); static abort(reason?: unknown): AbortSignal; static timeout(delay: number): AbortSignal; static any(signals: AbortSignal[]): AbortSignal; aborted: boolean; reason: any; onabort: (() => void) | null; throwIfAborted(): void; addEventListener(type: 'abort', listener: () => void, options?: { once?: boolean }): void; removeEventListener(type: 'abort', listener: () => void): void }
/** As on the web. */
declare class DOMException extends Error { constructor(message?: string, name?: string); code: number }
