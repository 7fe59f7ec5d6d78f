/** The global timers. */
declare module 'node:timers' {
  export { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate }
}
