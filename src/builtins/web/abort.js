// `AbortController` and `AbortSignal`.

import { ReflectApply, TypeError } from 'host:intrinsics'
import { DOMException } from './errors.rs'
import { EventTarget, fire } from './events.js'
import { HOST_ONLY, checkHostOnly, tagClasses } from './support.js'

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort

export class AbortSignal extends EventTarget {
  #aborted = false
  /** @type {unknown} */
  #reason
  /** @type {unknown} */
  #onabort = null

  /** @param {unknown} [key] */
  constructor(key) {
    checkHostOnly(key)
    super()
  }

  get aborted() { return this.#aborted }
  get reason() { return this.#reason }
  get onabort() { return this.#onabort }
  set onabort(listener) {
    this.#onabort = listener
    this.addEventListener('abort', this.#callOnabort)
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason
  }

  /** @param {unknown} event */
  #callOnabort(event) {
    return typeof this.#onabort === 'function' ? ReflectApply(this.#onabort, this, [event]) : undefined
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
      fire(signal, 'abort')
    }
  }
}

export class AbortController {
  #signal = new AbortSignal(HOST_ONLY)

  get signal() { return this.#signal }

  /** @param {unknown} [reason] */
  abort(reason) { abort(this.#signal, reason) }
}

tagClasses(AbortSignal, AbortController)
