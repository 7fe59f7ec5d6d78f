// `TransformStream`: a writable side that waits until the readable side wants more.

import { RangeError, ReflectApply } from 'host:intrinsics'
import { HOST_ONLY, attempt, checkHostOnly, codedError, invalidState, tagClasses, upon } from '../support.js'
import { ReadableStream, sourceOf } from './readable.js'
import { callbackOf } from './strategy.js'
import { WritableStream, sinkOf } from './writable.js'
import { defer } from './waiting.js'

/** @import { Source } from './source.js' */

/** The inside of a stream. */
class Transform {
  /** Pending while the readable side has enough. */
  demand = defer()
  /** @type {Promise<void> | undefined} Whichever of flushing and cancelling came first. */
  #ending
  #transformer
  #callbacks
  #controller

  /**
   * @param {any} transformer
   * @param {any} writableStrategy
   * @param {any} readableStrategy
   */
  constructor(transformer, writableStrategy, readableStrategy) {
    const start = callbackOf(transformer, 'start')
    if (transformer?.readableType !== undefined || transformer?.writableType !== undefined) {
      throw codedError('a transformer has no types', 'ERR_INVALID_ARG_VALUE', RangeError)
    }
    this.#transformer = transformer
    this.#callbacks = {
      transform: callbackOf(transformer, 'transform'),
      flush: callbackOf(transformer, 'flush'),
      cancel: callbackOf(transformer, 'cancel'),
    }
    const started = defer()
    this.writable = new WritableStream({
      start: () => started.promise,
      write: (/** @type {unknown} */ chunk) => this.#write(chunk),
      close: () => this.#ending ??= this.#flush(),
      abort: (/** @type {unknown} */ reason) => this.#ending ??= this.#cancel(reason),
    }, writableStrategy)
    this.readable = new ReadableStream({
      start: () => started.promise,
      pull: () => this.demand.resolve(),
      cancel: (/** @type {unknown} */ reason) => {
        this.demand.resolve()
        return this.#ending ??= this.#cancel(reason)
      },
    }, { highWaterMark: readableStrategy?.highWaterMark ?? 0, size: readableStrategy?.size })
    this.source = /** @type {Source} */ (sourceOf(this.readable))
    this.#controller = new TransformStreamDefaultController(HOST_ONLY, this)
    const starting = start && ReflectApply(start, transformer, [this.#controller])
    upon(attempt(() => starting, undefined), started.resolve, started.reject)
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    if (!this.source.isOpen) throw invalidState('the readable side is closed')
    try {
      this.source.enqueue(chunk)
    } catch (error) {
      this.error(error)
      throw error
    }
    if (!this.source.wantsMore && !this.demand.isPending) this.demand = defer()
  }

  /** @param {unknown} reason */
  error(reason) {
    this.source.error(reason)
    sinkOf(this.writable)?.error(reason)
    this.demand.resolve()
  }

  terminate() {
    if (this.source.isOpen) this.source.close()
    sinkOf(this.writable)?.error(invalidState('the stream has been terminated'))
    this.demand.resolve()
  }

  /** @param {unknown} chunk */
  async #write(chunk) {
    if (this.demand.isPending) await this.demand.promise
    await this.#ending
    const sink = sinkOf(this.writable)
    if (sink?.state === 'erroring') throw sink.reason
    try {
      if (this.#callbacks.transform) await attempt(this.#callbacks.transform, this.#transformer, chunk, this.#controller)
      else this.enqueue(chunk)
    } catch (error) {
      this.error(error)
      throw error
    }
  }

  async #flush() {
    try {
      await attempt(this.#callbacks.flush, this.#transformer, this.#controller)
    } catch (error) {
      this.source.error(error)
      throw error
    }
    if (this.source.state === 'errored') throw this.source.reason
    if (this.source.isOpen) this.source.close()
  }

  /** @param {unknown} reason */
  async #cancel(reason) {
    try {
      await attempt(this.#callbacks.cancel, this.#transformer, reason)
    } catch (error) {
      this.error(error)
      throw error
    }
    this.error(reason)
  }
}

export class TransformStream {
  #transform

  /**
   * @param {any} [transformer]
   * @param {any} [writableStrategy]
   * @param {any} [readableStrategy]
   */
  constructor(transformer, writableStrategy, readableStrategy) {
    this.#transform = new Transform(transformer, writableStrategy, readableStrategy)
  }

  get readable() { return this.#transform.readable }
  get writable() { return this.#transform.writable }
}

/** @type {(controller: TransformStreamDefaultController) => Promise<void>} For a transformer that makes much of little. */
export let whenWanted

export class TransformStreamDefaultController {
  #transform

  /**
   * @param {unknown} key
   * @param {Transform} transform
   */
  constructor(key, transform) {
    checkHostOnly(key)
    this.#transform = transform
  }

  /** @returns {number | null} */
  get desiredSize() { return this.#transform.source.desiredSize }
  /** @param {unknown} [chunk] */
  enqueue(chunk) { this.#transform.enqueue(chunk) }
  /** @param {unknown} [reason] */
  error(reason) { this.#transform.error(reason) }
  terminate() { this.#transform.terminate() }

  static {
    whenWanted = controller => controller.#transform.demand.promise
  }
}

tagClasses(TransformStream, TransformStreamDefaultController)
