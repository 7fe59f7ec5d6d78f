/** Timers that end when the plugin stops. With `timer` injected, each is also directly on `ctx`. */
interface TimerService {
  /** Calls `callback` once. @param delay Milliseconds. */
  timeout(callback: () => void, delay?: number): Disposer
  /** A promise that resolves after `delay` ms, or rejects if the plugin stops first. */
  timeout(delay: number): Promise<void>
  /** Calls `callback` every `delay` ms, even after it has thrown. */
  interval(callback: () => void, delay?: number): Disposer
  /** Yields at each tick. Ticks that nobody awaits are lost. */
  interval(delay: number): AsyncIterableIterator<void>
  /** The same as `timeout`. */
  setTimeout(callback: () => void, delay?: number): Disposer
  /** The same as `interval`. */
  setInterval(callback: () => void, delay?: number): Disposer
  /** Calls `callback` at most once in `delay` ms. @param noTrailing Drops a call that comes too early, instead of making it later. */
  throttle<Args extends unknown[]>(callback: (...args: Args) => void, delay: number, noTrailing?: boolean): Paced<Args>
  /** Calls `callback` with the latest arguments, `delay` ms after the last call. */
  debounce<Args extends unknown[]>(callback: (...args: Args) => void, delay: number): Paced<Args>
}
/** A throttled or debounced function. `dispose` cancels its pending call. */
type Paced<Args extends unknown[]> = ((...args: Args) => void) & { dispose(): void }
/** As on the web. A timer set during `apply` ends when the plugin unloads, and any other when it stops. */
declare function setTimeout(callback: (...args: any[]) => void, delay?: number, ...args: any[]): Timer
/** As on the web. */
declare function setInterval(callback: (...args: any[]) => void, delay?: number, ...args: any[]): Timer
/** Calls `callback` as soon as waiting requests have been served. */
declare function setImmediate(callback: (...args: any[]) => void, ...args: any[]): Timer
/** Cancels a timer. */
declare function clearTimeout(id?: number): void
/** Cancels a timer. */
declare function clearInterval(id?: number): void
/** Cancels a timer. */
declare function clearImmediate(id?: number): void
/** In a function body it is a plain number. In a module it is an object with these methods, which converts to a number. */
type Timer = number & { ref(): Timer; unref(): Timer; refresh(): Timer; hasRef(): boolean }
