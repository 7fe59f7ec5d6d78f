// `AbortController` and `AbortSignal`.

import { Set, Symbol, TypeError } from 'host:intrinsics'
import { DOMException, report } from './errors.rs'

/** @typedef {((event: object) => void) | { handleEvent(event: object): void }} Listener */

const HOST_ONLY = Symbol()
/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort

export class AbortSignal {
  #aborted = false
  /** @type {unknown} */
  #reason
  /** @type {Set<Listener>} */
  #listeners = new Set()
  /** @type {Listener | null} */
  #onabort = null
  /** @type {(event: object) => void} */
  #callOnabort = event => { if (typeof this.#onabort === 'function') this.#onabort(event) }

  /** @param {symbol} [key] */
  constructor(key) {
    if (key !== HOST_ONLY) throw new TypeError('an AbortSignal comes from an AbortController')
  }

  get aborted() { return this.#aborted }
  get reason() { return this.#reason }
  get [Symbol.toStringTag]() { return 'AbortSignal' }
  get onabort() { return this.#onabort }
  set onabort(listener) {
    this.#onabort = listener
    this.#listeners.add(this.#callOnabort)
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason
  }

  /**
   * @param {string} type
   * @param {Listener} listener
   * @param {{ signal?: AbortSignal }} [options]
   */
  addEventListener(type, listener, options) {
    if (type !== 'abort' || !listener || options?.signal?.aborted) return
    this.#listeners.add(listener)
    options?.signal?.addEventListener('abort', () => this.#listeners.delete(listener))
  }

  /**
   * @param {string} type
   * @param {Listener} listener
   */
  removeEventListener(type, listener) {
    if (type === 'abort') this.#listeners.delete(listener)
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal(HOST_ONLY)
    abort(signal, reason)
    return signal
  }

  /** @param {number} delay */
  static timeout(delay) {
    if (typeof delay !== 'number' || !(delay >= 0)) throw new TypeError('the delay must be a number of milliseconds')
    const signal = new AbortSignal(HOST_ONLY)
    setTimeout(() => abort(signal, new DOMException('The operation timed out', 'TimeoutError')), delay)
    return signal
  }

  /** @param {Iterable<AbortSignal>} sources */
  static any(sources) {
    const signal = new AbortSignal(HOST_ONLY)
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason)
      else source.addEventListener('abort', () => abort(signal, source.reason), { signal })
    }
    return signal
  }

  static {
    abort = (signal, reason = new DOMException('The operation was aborted', 'AbortError')) => {
      if (signal.#aborted) return
      signal.#aborted = true
      signal.#reason = reason
      const event = { type: 'abort', target: signal, currentTarget: signal }
      for (const listener of [...signal.#listeners]) {
        if (!signal.#listeners.delete(listener)) continue
        try {
          if (typeof listener === 'function') listener.call(signal, event)
          else listener.handleEvent(event)
        } catch (error) {
          report('an abort listener failed', error)
        }
      }
    }
  }
}

export class AbortController {
  #signal = new AbortSignal(HOST_ONLY)

  get signal() { return this.#signal }
  get [Symbol.toStringTag]() { return 'AbortController' }

  /** @param {unknown} [reason] */
  abort(reason) { abort(this.#signal, reason) }
}
