// Makes a watcher's calls run one at a time, each awaited. Those that wait count against the plugin's own memory.

/** @typedef {(next: unknown, previous: unknown) => unknown} Watcher */

/** @type {(watcher: Watcher, host: {isLive(): boolean, report(error: unknown): void}) => Watcher} */
const inTurn = (watcher, { isLive, report }) => {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve()
  return (next, previous) => { last = last.then(() => isLive() && watcher(next, previous)).catch(report) }
}

export default () => inTurn
