/** Timers that can be awaited. */
declare module 'node:timers/promises' {
  type Options = { signal?: AbortSignal }
  export function setTimeout<Value = void>(delay?: number, value?: Value, options?: Options): Promise<Value>
  export function setImmediate<Value = void>(value?: Value, options?: Options): Promise<Value>
  export function setInterval<Value = void>(delay?: number, value?: Value, options?: Options): AsyncIterableIterator<Value>
}
