/** Undoes a registration. A second call does nothing. It gives a promise if the clean-up is async. */
type Disposer = () => void | Promise<void>
/** What `apply` or an effect's setup may return: nothing, a disposer, a promise of one, or a generator of them. */
type Cleanup = void | null | (() => unknown) | Promise<void | null | (() => unknown)> | Iterable<() => unknown> | AsyncIterable<() => unknown>
/** Plain JSON: no class instances such as Date or Map, no functions, no NaN. `undefined` becomes null or is left out. */
type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined }
/** The services that a plugin waits for. It does not wait for the optional ones. */
type Inject = readonly string[] | { required?: readonly string[]; optional?: readonly string[] }
/** A module's default export, or what a function body returns. `apply` waits for the services in `inject`, and runs again if they go and return. A `Config` with `~standard` turns the given config into the real one. */
type CordisPlugin = ((ctx: Context, config: any) => Cleanup) | (new (ctx: Context, config: any) => unknown) | { name?: string; inject?: Inject; Config?: unknown; apply(ctx: Context, config: any): Cleanup }
/** Ends a child plugin. Awaiting it waits for the child's `apply`, unless a service is missing. */
type Child = Disposer & { dispose: Disposer } & PromiseLike<Disposer & { dispose: Disposer }>
/** Writes to the plugin's log. Called with a name, it gives a logger whose lines begin with that. */
type Logger = ((name?: string) => Logger) & Record<'info' | 'warn' | 'error' | 'debug', (...values: unknown[]) => void>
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
  /** Runs `callback` with a `ctx` of its own while the services exist. The plugin itself does not wait for them. */
  inject(names: Inject, callback: (ctx: Context) => Cleanup): Child
  /** Runs another plugin as a child, which ends with this one. */
  plugin(plugin: CordisPlugin, config?: unknown): Child
  /** Writes to the plugin's log. */
  logger: Logger
}
/** The plugin's link to the host. */
interface Harness {
  /** Registers a function that the client can invoke by name, for as long as the run lasts. It gets one JSON argument, may be async, and returns plain JSON. */
  handle<Name extends string>(name: Name, handler: Name extends keyof Checkpoints ? Checkpoints[Name] : (args: any) => unknown): Disposer
}
/** The plugin's link to the host: handlers and tools. */
declare const harness: Harness
