// `node:timers/promises`.

import { Promise } from 'host:intrinsics'
import { abortError, checkSignal, needObject, onAbort } from './errors.js'
import * as numbered from './timers.rs'

/** @type {(set: (fire: () => void) => number, value: unknown, options: unknown) => Promise<unknown>} */
const wait = (set, value, options) => new Promise((resolve, reject) => {
  const { signal } = needObject(options, 'the options')
  checkSignal(signal)
  const id = set(() => {
    stopListening()
    resolve(value)
  })
  const stopListening = onAbort(signal, () => {
    numbered.clear(id)
    reject(abortError(signal))
  })
})

/** @type {Unchecked} */
const setTimeout = (delay, value, options = {}) => wait(fire => numbered.setTimeout(fire, Math.max(delay, 1)), value, options)

/** @type {Unchecked} */
export const setImmediate = (value, options = {}) => wait(numbered.setImmediate, value, options)

/** @type {Unchecked} */
async function* setInterval(delay = 1, value, options) {
  for (let due = performance.now() + delay; ; due += delay) yield await setTimeout(due - performance.now(), value, options)
}

/** @type {Methods} */
const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() }

export default { setTimeout, setImmediate, setInterval, scheduler }
