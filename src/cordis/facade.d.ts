/** Undoes a registration. A second call does nothing. It gives a promise if the clean-up is async. */
type Disposer = () => void | Promise<void>
/** What `apply` or an effect's setup may return: nothing, a disposer, a promise of one, or a generator of them. */
type Cleanup = void | null | (() => unknown) | Promise<void | null | (() => unknown)> | Iterable<() => unknown> | AsyncIterable<() => unknown>
/** Plain JSON: no class instances such as Date or Map, no functions, no NaN. `undefined` becomes null or is left out. */
type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined }
/** What a plugin's source must return. `apply` waits for the services in `inject`, and runs again if they go and return. */
type CordisPlugin = ((ctx: Context) => Cleanup) | { name?: string; inject?: string[] | { required?: string[]; optional?: string[] }; apply(ctx: Context): Cleanup }
/** The argument of `apply`. What is registered through it is undone when the plugin stops. A service is a property only if it is listed in `inject`. */
interface Context {
  /** A service if it exists now, else undefined. Needs no `inject`. */
  get(name: string): any
  /** Offers any value as a service that other plugins can inject. It becomes visible when `apply` has succeeded. */
  provide(name: string, value: unknown): Disposer
  /** Runs `setup` at once, and what it returns when the plugin stops. Await it to wait for an async setup. */
  effect(setup: () => Cleanup, label?: string): Disposer & PromiseLike<Disposer>
  /** Listens for one of the host's events. @param options `true` or `{prepend: true}` puts the listener first. */
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: boolean | { prepend?: boolean }): Disposer
  /** Like `on`, for the next event only. */
  once<Name extends keyof Events>(name: Name, listener: Events[Name], options?: boolean | { prepend?: boolean }): Disposer
}
/** The plugin's link to the host. */
interface Harness {
  /** Registers a function that the client can invoke by name, for as long as the run lasts. It gets one JSON argument, may be async, and returns plain JSON. */
  handle<Name extends string>(name: Name, handler: Name extends keyof Checkpoints ? Checkpoints[Name] : (args: any) => unknown): Disposer
}
/** The plugin's link to the host: handlers and tools. */
declare const harness: Harness
