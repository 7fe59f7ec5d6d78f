// The timer helpers that are more than a callback. Each is called with one fiber's primitives as `this`.

/**
 * @typedef {() => void} Action
 * @typedef {object} Primitives
 * @property {(callback: Action, delay: number) => Action} after
 * @property {(callback: Action, delay: number) => Action} every
 * @property {(callback: Action) => Action} onUnload Its disposer calls the callback too.
 * @typedef {(...args: unknown[]) => void} Callback
 */

const stopped = () => new Error('the plugin was unloaded while it waited for a timer')

/** @type {(callback: unknown) => never | void} */
function needFunction(callback) {
  if (typeof callback !== 'function') throw new TypeError('the callback must be a function')
}

export default () => ({
  setTimeout: needFunction,
  setInterval: needFunction,

  /** @type {(this: Primitives, delay: number) => Promise<void>} */
  timeout(delay) {
    /** @type {PromiseWithResolvers<void>} */
    const { promise, resolve, reject } = Promise.withResolvers()
    const release = this.onUnload(() => reject(stopped()))
    this.after(() => { resolve(); release() }, delay)
    return promise
  },

  /** @type {(this: Primitives, delay: number) => AsyncIterableIterator<void>} */
  interval(delay) {
    /** @type {PromiseWithResolvers<IteratorResult<void>>[]} */
    const waiting = []
    /** @type {(() => Promise<IteratorResult<void>>) | undefined} */
    let ending
    /** @param {() => Promise<IteratorResult<void>>} outcome */
    function end(outcome) {
      ending ??= outcome
      stop()
      for (const waiter of waiting.splice(0)) waiter.resolve(ending())
    }
    const stop = this.every(() => waiting.shift()?.resolve({ done: false, value: undefined }), delay)
    const release = this.onUnload(() => end(() => Promise.reject(stopped())))
    /** @type {(outcome: () => Promise<IteratorResult<void>>, value?: unknown) => Promise<IteratorResult<void>>} */
    const close = async (outcome, value) => {
      end(outcome)
      release()
      return { done: true, value }
    }
    return {
      next: () => ending?.() ?? waiting[waiting.push(Promise.withResolvers()) - 1].promise,
      return: value => close(async () => ({ done: true, value }), value),
      throw: error => close(() => Promise.reject(error)),
      [Symbol.asyncIterator]() { return this },
    }
  },

  /** @type {(this: Primitives, callback: Callback, delay: number, noTrailing?: boolean) => Callback} */
  throttle(callback, delay, noTrailing) {
    needFunction(callback)
    let last = -Infinity, cancel = () => {}
    const dispose = this.onUnload(() => { noTrailing = true; cancel() })
    /** @param {unknown[]} args */
    const run = args => { last = performance.now(); callback(...args) }
    return Object.assign((/** @type {unknown[]} */ ...args) => {
      cancel()
      const wait = last + delay - performance.now()
      if (!(wait > 0)) run(args)
      else if (!noTrailing) cancel = this.after(() => run(args), wait)
    }, { dispose })
  },

  /** @type {(this: Primitives, callback: Callback, delay: number) => Callback} */
  debounce(callback, delay) {
    needFunction(callback)
    let live = true, cancel = () => {}
    const dispose = this.onUnload(() => { live = false; cancel() })
    return Object.assign((/** @type {unknown[]} */ ...args) => {
      cancel()
      if (live) cancel = this.after(() => callback(...args), delay)
    }, { dispose })
  },
})
