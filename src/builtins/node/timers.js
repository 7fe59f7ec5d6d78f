// `node:timers`, and the global timers of a module: objects, over the numbers that a function body gets.

import { Map, Number, Object, Reflect, Symbol } from 'host:intrinsics'
import { importModule } from './catalog.rs'
import { needFunction } from './errors.js'
import * as numbered from './timers.rs'

const MAX_DELAY = 2 ** 31 - 1

/**
 * The pending timers that have been converted to numbers, since `refresh` changes the host's number for them.
 * @type {Map<number, Timeout>}
 */
const converted = new Map()

class Timeout {
  #start
  #id = 0
  #number = 0
  #isPending = false
  #isCleared = false
  #hasRef = true

  /**
   * @param {keyof typeof numbered} kind
   * @param {Function} callback
   * @param {number} delay
   * @param {unknown[]} args
   */
  constructor(kind, callback, delay, args) {
    needFunction(callback, 'the callback')
    const fire = () => {
      if (kind !== 'setInterval') this.#forget()
      return Reflect.apply(callback, this, args)
    }
    this.#start = () => Reflect.apply(numbered[kind], undefined, [fire, delay >= 1 && delay <= MAX_DELAY ? delay : 1])
    this.refresh()
    this.#number = this.#id
  }

  refresh() {
    if (this.#isCleared) return this
    if (this.#isPending) numbered.clear(this.#id)
    this.#id = this.#start()
    this.#isPending = true
    return this
  }

  close() {
    numbered.clear(this.#id)
    this.#forget()
    this.#isCleared = true
    return this
  }

  // No timer keeps the host running, so these only remember.
  hasRef() { return this.#hasRef }
  ref() { this.#hasRef = true; return this }
  unref() { this.#hasRef = false; return this }

  [Symbol.dispose]() { this.close() }

  [Symbol.toPrimitive]() {
    if (this.#isPending) converted.set(this.#number, this)
    return this.#number
  }

  #forget() {
    this.#isPending = false
    converted.delete(this.#number)
  }
}

/** @type {Unchecked} */
export const setTimeout = (callback, delay, ...args) => new Timeout('setTimeout', callback, Number(delay), args)
/** @type {Unchecked} */
export const setInterval = (callback, delay, ...args) => new Timeout('setInterval', callback, Number(delay), args)
/** @type {Unchecked} */
export const setImmediate = (callback, ...args) => new Timeout('setImmediate', callback, 0, args)

/** @param {unknown} timer */
export function clearTimeout(timer) {
  if (timer instanceof Timeout) timer.close()
  else if (typeof timer === 'number' || typeof timer === 'string') converted.get(Number(timer))?.close()
}
export { clearTimeout as clearInterval, clearTimeout as clearImmediate }

for (const [name, set] of Object.entries({ setTimeout, setImmediate })) {
  Object.defineProperty(set, Symbol.for('nodejs.util.promisify.custom'), { get: () => importModule('timers/promises')[name] })
}

export default {
  setTimeout, setInterval, setImmediate, clearTimeout, clearInterval: clearTimeout, clearImmediate: clearTimeout,
  get promises() { return importModule('timers/promises') },
}
