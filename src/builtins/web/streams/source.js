// The inside of a `ReadableStream`: its state, and the controllers through which its source feeds it.

import { RangeError, ReflectApply, Uint8Array } from 'host:intrinsics'
import { copyBytes, copyInto, isView } from '../bytes.rs'
import { HOST_ONLY, attempt, checkHostOnly, codedError, invalidState, invalidType, tagClasses, upon } from '../support.js'
import { SizedQueue, byteLength, callbackOf } from './strategy.js'
import { Queue, defer, rejectQuietly } from './waiting.js'

/** @import { Deferred } from './waiting.js' */
/**
 * A read that waits. One with `target` is filled in place, and is answered once it has `least` bytes in whole `unit`s.
 * @typedef {{ resolve(result: { value: any, done: boolean }): void, reject(reason: unknown): void, target?: Target }} Read
 * @typedef {{ bytes: Uint8Array, filled: number, least: number, unit: number, view(): unknown }} Target
 */

export class Source {
  /** @type {'readable' | 'closed' | 'errored'} */
  state = 'readable'
  /** @type {unknown} */
  reason
  isDisturbed = false
  /** @type {{ closed: Deferred } | undefined} The reader's hold on it. */
  lock
  /** @type {Queue<Read>} */
  reads = new Queue()
  #isStarted = false
  #isPulling = false
  #pullsAgain = false
  #isCloseRequested = false
  #underlying
  #pull
  #cancel

  /**
   * @param {any} underlying
   * @param {any} strategy
   */
  constructor(underlying, strategy) {
    const start = callbackOf(underlying, 'start')
    this.#underlying = underlying
    this.#pull = callbackOf(underlying, 'pull')
    this.#cancel = callbackOf(underlying, 'cancel')
    const type = underlying?.type
    if (type !== undefined && `${type}` !== 'bytes') throw codedError("a source's type can only be 'bytes'", 'ERR_INVALID_ARG_VALUE')
    this.isBytes = type !== undefined
    if (this.isBytes && strategy?.size) throw codedError('a stream of bytes takes no size', 'ERR_INVALID_ARG_VALUE', RangeError)
    this.autoAllocateBytes = underlying?.autoAllocateChunkSize
    this.queue = this.isBytes ? new SizedQueue({ highWaterMark: strategy?.highWaterMark, size: byteLength }, 0) : new SizedQueue(strategy, 1)
    this.controller = new (this.isBytes ? ReadableByteStreamController : ReadableStreamDefaultController)(HOST_ONLY, this)
    const started = start && ReflectApply(start, underlying, [this.controller])
    upon(attempt(() => started, undefined), () => {
      this.#isStarted = true
      this.#pullIfNeeded()
    }, reason => this.error(reason))
  }

  get isOpen() { return this.state === 'readable' && !this.#isCloseRequested }
  get wantsMore() { return this.isOpen && (this.reads.first !== undefined || this.queue.room > 0) }

  /** @returns {number | null} */
  get desiredSize() {
    if (this.state === 'readable') return this.queue.room
    return this.state === 'closed' ? 0 : null
  }

  acquire() {
    if (this.lock) throw invalidState('ReadableStream is locked')
    const lock = { closed: defer() }
    if (this.state === 'closed') lock.closed.resolve()
    if (this.state === 'errored') rejectQuietly(lock.closed, this.reason)
    this.lock = lock
    return lock
  }

  release() {
    if (!this.lock) return
    const reason = invalidState('the reader was released')
    this.lock.closed = rejectQuietly(this.lock.closed, reason)
    this.lock = undefined
    this.reads.drain(read => read.reject(reason))
  }

  /** @type {(target?: Target) => Promise<{ value: any, done: boolean }>} */
  read(target) {
    const { promise, resolve, reject } = defer()
    this.isDisturbed = true
    if (this.state === 'errored') reject(this.reason)
    else if (this.state === 'closed') resolve({ value: target?.view(), done: true })
    else {
      this.reads.push({ resolve, reject, target })
      this.#serve()
      this.#pullIfNeeded()
    }
    return promise
  }

  /** @param {unknown} chunk */
  enqueue(chunk) {
    if (!this.isOpen) throw invalidState('the stream is closed')
    const waiting = this.reads.first
    if (waiting && !waiting.target) {
      this.reads.shift()
      waiting.resolve({ value: chunk, done: false })
    } else {
      try {
        this.queue.push(chunk)
      } catch (error) {
        this.error(error)
        throw error
      }
      this.#serve()
    }
    this.#pullIfNeeded()
  }

  close() {
    if (!this.isOpen) throw invalidState('the stream is closed')
    this.#isCloseRequested = true
    this.#serve()
  }

  /** @param {unknown} reason */
  error(reason) {
    if (this.state !== 'readable') return
    this.state = 'errored'
    this.reason = reason
    this.queue.clear()
    if (this.lock) rejectQuietly(this.lock.closed, reason)
    this.reads.drain(read => read.reject(reason))
  }

  /** @param {unknown} reason */
  async cancel(reason) {
    this.isDisturbed = true
    if (this.state === 'errored') throw this.reason
    if (this.state === 'closed') return
    this.queue.clear()
    this.reads.drain(read => read.resolve({ value: undefined, done: true }))
    this.#finish()
    await attempt(this.#cancel, this.#underlying, reason)
  }

  /** Answers waiting reads from the queue. */
  #serve() {
    for (let read = this.reads.first; read && !this.queue.isEmpty; read = this.reads.first) {
      if (read.target && !this.#fill(read.target)) continue
      this.reads.shift()
      read.resolve({ value: read.target ? read.target.view() : this.queue.shift(), done: false })
    }
    if (this.#isCloseRequested && this.queue.isEmpty) this.#finish()
  }

  /** @type {(target: Target) => boolean} Moves the first chunk, or as much as fits. Tells whether the read is ready. */
  #fill(target) {
    const chunk = this.queue.first
    const ahead = target.filled + chunk.length
    const whole = ahead - ahead % target.unit
    const wanted = whole >= target.least ? whole - target.filled : chunk.length
    const copied = copyInto(new Uint8Array(chunk.buffer, chunk.byteOffset, wanted), target.bytes, target.filled)
    target.filled += copied
    if (copied === chunk.length) this.queue.shift()
    else this.queue.shortenFirst(new Uint8Array(chunk.buffer, chunk.byteOffset + copied, chunk.length - copied))
    // Nothing fits into a buffer that has been detached meanwhile.
    if (copied === 0) return true
    const takesMore = copied === chunk.length && !this.queue.isEmpty && target.filled < target.bytes.length && target.unit === 1
    return target.filled >= target.least && !takesMore
  }

  #finish() {
    this.state = 'closed'
    this.lock?.closed.resolve()
    this.reads.drain(read => read.resolve({ value: read.target?.view(), done: true }))
  }

  #pullIfNeeded() {
    if (!this.#pull || !this.#isStarted || !this.wantsMore) return
    if (this.#isPulling) {
      this.#pullsAgain = true
      return
    }
    this.#isPulling = true
    this.#pullsAgain = false
    upon(attempt(this.#pull, this.#underlying, this.controller), () => {
      this.#isPulling = false
      if (this.#pullsAgain) this.#pullIfNeeded()
    }, reason => this.error(reason))
  }
}

export class ReadableStreamDefaultController {
  #source

  /**
   * @param {unknown} key
   * @param {Source} source
   */
  constructor(key, source) {
    checkHostOnly(key)
    this.#source = source
  }

  get desiredSize() { return this.#source.desiredSize }
  /** @param {unknown} chunk */
  enqueue(chunk) { this.#source.enqueue(chunk) }
  close() { this.#source.close() }
  /** @param {unknown} reason */
  error(reason) { this.#source.error(reason) }
}

/** It copies bytes where the standard moves their buffer, so nothing is ever detached. */
export class ReadableByteStreamController {
  #source
  /** @type {ReadableStreamBYOBRequest | null} */
  #request = null

  /**
   * @param {unknown} key
   * @param {Source} source
   */
  constructor(key, source) {
    checkHostOnly(key)
    this.#source = source
  }

  get desiredSize() { return this.#source.desiredSize }

  get byobRequest() {
    const read = this.#source.reads.first
    const length = read?.target ? read.target.bytes.length - read.target.filled : read && this.#source.autoAllocateBytes
    if (!length) return this.#source.state === 'closed' ? this.#request : null
    return this.#request ??= new ReadableStreamBYOBRequest(HOST_ONLY, new Uint8Array(length), written => {
      this.#request = null
      if (written.byteLength > 0 || this.#source.isOpen) this.enqueue(written)
    })
  }

  /** @param {any} chunk */
  enqueue(chunk) {
    if (!isView(chunk)) throw invalidType('a stream of bytes takes a typed array or a DataView')
    if (chunk.byteLength === 0) throw invalidState('the chunk is empty')
    this.#request = null
    this.#source.enqueue(copyBytes(chunk))
  }

  close() { this.#source.close() }
  /** @param {unknown} reason */
  error(reason) { this.#source.error(reason) }
}

export class ReadableStreamBYOBRequest {
  /** @type {Uint8Array | null} */
  #view
  #deliver

  /**
   * @param {unknown} key
   * @param {Uint8Array} view
   * @param {(written: ArrayBufferView) => void} deliver
   */
  constructor(key, view, deliver) {
    checkHostOnly(key)
    this.#view = view
    this.#deliver = deliver
  }

  get view() { return this.#view }

  /** @param {number} length */
  respond(length) {
    if (!this.#view) throw invalidState('the request has been answered')
    this.respondWithNewView(new Uint8Array(this.#view.buffer, 0, length))
  }

  /** @param {ArrayBufferView} written */
  respondWithNewView(written) {
    if (!this.#view) throw invalidState('the request has been answered')
    this.#view = null
    this.#deliver(written)
  }
}

tagClasses(ReadableStreamDefaultController, ReadableByteStreamController, ReadableStreamBYOBRequest)
