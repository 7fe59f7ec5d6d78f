/** The global timers. */
declare module 'node:timers' {
  export import setTimeout = globalThis.setTimeout
  export import setInterval = globalThis.setInterval
  export import setImmediate = globalThis.setImmediate
  export import clearTimeout = globalThis.clearTimeout
  export import clearInterval = globalThis.clearInterval
  export import clearImmediate = globalThis.clearImmediate
}
