/** `EventEmitter`, `once` and `on`. */
declare module 'node:events' {
  type Name = string | symbol
  type Listener = (...args: any[]) => unknown
  class EventEmitter {
    on(name: Name, listener: Listener): this
    once(name: Name, listener: Listener): this
    off(name: Name, listener: Listener): this
    addListener(name: Name, listener: Listener): this
    removeListener(name: Name, listener: Listener): this
    prependListener(name: Name, listener: Listener): this
    prependOnceListener(name: Name, listener: Listener): this
    removeAllListeners(name?: Name): this
    setMaxListeners(count: number): this
    emit(name: Name, ...args: unknown[]): boolean
    listeners(name: Name): Listener[]
    listenerCount(name: Name): number
    eventNames(): Name[]
  }
  namespace EventEmitter {
    export { EventEmitter }
    export function once(source: EventEmitter | EventTarget, name: Name, options?: { signal?: AbortSignal }): Promise<any[]>
    export function on(source: EventEmitter | EventTarget, name: Name, options?: { signal?: AbortSignal }): AsyncIterableIterator<any[]>
  }
  export = EventEmitter
}
