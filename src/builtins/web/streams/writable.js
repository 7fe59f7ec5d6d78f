// `WritableStream`, its writer and its controller.

import { RangeError, ReflectApply } from 'host:intrinsics'
import { AbortController } from '../abort.js'
import { HOST_ONLY, attempt, checkHostOnly, codedError, invalidState, invalidType, isObject, tagClasses, upon } from '../support.js'
import { SizedQueue, callbackOf } from './strategy.js'
import { Queue, defer, rejectQuietly, rejectingIfThrown } from './waiting.js'

/** @import { Deferred } from './waiting.js' */
/** @typedef {{ ready: Deferred, closed: Deferred }} Lock The writer's hold on a stream. */

/** The inside of a stream. It calls one method of the underlying sink at a time. */
class Sink {
  /** @type {'writable' | 'erroring' | 'errored' | 'closed'} It is erroring until the call in progress has ended. */
  state = 'writable'
  /** @type {unknown} */
  reason
  /** @type {Lock | undefined} */
  lock
  aborter = new AbortController()
  /** @type {Queue<Deferred>} One for each chunk in the queue. */
  #writes = new Queue()
  /** @type {Deferred | undefined} */
  #closing
  /** @type {{ done: Deferred, tellsSink: boolean } | undefined} */
  #aborting
  #isBusy = true
  #underlying
  #callbacks
  #queue
  #controller

  /**
   * @param {any} underlying
   * @param {any} strategy
   */
  constructor(underlying, strategy) {
    const start = callbackOf(underlying, 'start')
    if (underlying?.type !== undefined) throw codedError('a sink has no type', 'ERR_INVALID_ARG_VALUE', RangeError)
    this.#underlying = underlying
    this.#callbacks = {
      write: callbackOf(underlying, 'write'),
      close: callbackOf(underlying, 'close'),
      abort: callbackOf(underlying, 'abort'),
    }
    this.#queue = new SizedQueue(strategy, 1)
    this.#controller = new WritableStreamDefaultController(HOST_ONLY, this)
    const started = start && ReflectApply(start, underlying, [this.#controller])
    upon(attempt(() => started, undefined), () => this.#resume(), reason => this.#resumeAfterFailure(reason))
  }

  /** @returns {number | null} */
  get desiredSize() {
    if (this.state === 'writable') return this.#queue.room
    return this.state === 'closed' ? 0 : null
  }

  acquire() {
    if (this.lock) throw invalidState('WritableStream is locked')
    const lock = { ready: defer(), closed: defer() }
    if (this.desiredSize === null) rejectQuietly(lock.ready, this.reason)
    else if (this.#closing || this.#queue.room > 0) lock.ready.resolve()
    if (this.state === 'closed') lock.closed.resolve()
    if (this.state === 'errored') rejectQuietly(lock.closed, this.reason)
    this.lock = lock
    return lock
  }

  release() {
    if (!this.lock) return
    const reason = invalidState('the writer was released')
    this.lock.ready = rejectQuietly(this.lock.ready, reason)
    this.lock.closed = rejectQuietly(this.lock.closed, reason)
    this.lock = undefined
  }

  /** @param {unknown} chunk */
  write(chunk) {
    if (this.desiredSize === null) throw this.reason
    if (this.#closing) throw invalidState('WritableStream is closed')
    try {
      this.#queue.push(chunk)
    } catch (error) {
      this.error(error)
      throw error
    }
    const written = defer()
    this.#writes.push(written)
    this.#showPressure()
    this.#advance()
    return written.promise
  }

  close() {
    if (this.#closing || this.state === 'errored') throw invalidState('WritableStream is closed')
    this.#closing = defer()
    if (this.state === 'writable') this.lock?.ready.resolve()
    this.#advance()
    return this.#closing.promise
  }

  /** @param {unknown} reason */
  abort(reason) {
    if (!this.#hasEnded) this.aborter.abort(reason)
    // A listener may have ended it just now.
    if (this.#hasEnded) return attempt(undefined, undefined)
    this.#aborting ??= { done: defer(), tellsSink: this.state === 'writable' }
    this.error(reason)
    return this.#aborting.done.promise
  }

  /** @param {unknown} reason */
  error(reason) {
    if (this.state !== 'writable') return
    this.state = 'erroring'
    this.reason = reason
    if (this.lock) this.lock.ready = rejectQuietly(this.lock.ready, reason)
    this.#advance()
  }

  get #hasEnded() { return this.state === 'closed' || this.state === 'errored' }

  #showPressure() {
    if (!this.lock || this.#closing || this.state !== 'writable') return
    if (this.#queue.room > 0) this.lock.ready.resolve()
    else if (!this.lock.ready.isPending) this.lock.ready = defer()
  }

  #advance() {
    if (this.#isBusy || this.#hasEnded) return
    if (this.state === 'erroring') this.#finishErroring()
    else if (!this.#queue.isEmpty) this.#writeFirst()
    else if (this.#closing) this.#finishClosing(this.#closing)
  }

  #resume() {
    this.#isBusy = false
    this.#advance()
  }

  /** @param {unknown} reason */
  #resumeAfterFailure(reason) {
    this.error(reason)
    this.#resume()
  }

  #writeFirst() {
    this.#isBusy = true
    upon(attempt(this.#callbacks.write, this.#underlying, this.#queue.first, this.#controller), () => {
      this.#writes.shift()?.resolve()
      this.#queue.shift()
      this.#showPressure()
      this.#resume()
    }, reason => {
      this.#writes.shift()?.reject(reason)
      this.#resumeAfterFailure(reason)
    })
  }

  /** @param {Deferred} closing */
  #finishClosing(closing) {
    this.#isBusy = true
    upon(attempt(this.#callbacks.close, this.#underlying), () => {
      this.state = 'closed'
      closing.resolve()
      this.#aborting?.done.resolve()
      this.lock?.closed.resolve()
    }, reason => {
      closing.reject(reason)
      this.#aborting?.done.reject(reason)
      this.#aborting = undefined
      this.#resumeAfterFailure(reason)
    })
  }

  #finishErroring() {
    const aborting = this.#aborting
    const rejectClosed = () => {
      this.#closing?.reject(this.reason)
      if (this.lock) this.lock.closed = rejectQuietly(this.lock.closed, this.reason)
    }
    this.state = 'errored'
    this.#queue.clear()
    this.#writes.drain(write => write.reject(this.reason))
    if (aborting?.tellsSink) {
      const told = attempt(this.#callbacks.abort, this.#underlying, this.reason)
      upon(upon(told, () => aborting.done.resolve(), aborting.done.reject), rejectClosed)
    } else {
      aborting?.done.reject(this.reason)
      rejectClosed()
    }
  }
}

/** @type {(stream: any) => Sink | undefined} */
export let sinkOf

export class WritableStream {
  #sink

  /**
   * @param {any} [underlying]
   * @param {any} [strategy]
   */
  constructor(underlying, strategy) { this.#sink = new Sink(underlying, strategy) }

  get locked() { return this.#sink.lock !== undefined }
  getWriter() { return new WritableStreamDefaultWriter(this) }
  /** @param {unknown} [reason] */
  abort(reason) { return rejectingIfThrown(() => this.#unlocked.abort(reason)) }
  close() { return rejectingIfThrown(() => this.#unlocked.close()) }

  get #unlocked() {
    if (this.#sink.lock) throw invalidState('WritableStream is locked')
    return this.#sink
  }

  static {
    sinkOf = stream => isObject(stream) && #sink in stream ? stream.#sink : undefined
  }
}

export class WritableStreamDefaultWriter {
  #sink
  #lock

  /** @param {unknown} stream */
  constructor(stream) {
    const sink = sinkOf(stream)
    if (!sink) throw invalidType('a writer takes a WritableStream')
    this.#sink = sink
    this.#lock = sink.acquire()
  }

  get closed() { return this.#lock.closed.promise }
  get ready() { return this.#lock.ready.promise }
  get desiredSize() { return this.#held.desiredSize }
  /** @param {unknown} [chunk] */
  write(chunk) { return rejectingIfThrown(() => this.#held.write(chunk)) }
  close() { return rejectingIfThrown(() => this.#held.close()) }
  /** @param {unknown} [reason] */
  abort(reason) { return rejectingIfThrown(() => this.#held.abort(reason)) }

  releaseLock() {
    if (this.#sink.lock === this.#lock) this.#sink.release()
  }

  get #held() {
    if (this.#sink.lock !== this.#lock) throw invalidState('the writer was released')
    return this.#sink
  }
}

export class WritableStreamDefaultController {
  #sink

  /**
   * @param {unknown} key
   * @param {Sink} sink
   */
  constructor(key, sink) {
    checkHostOnly(key)
    this.#sink = sink
  }

  get signal() { return this.#sink.aborter.signal }
  /** @param {unknown} [reason] */
  error(reason) { this.#sink.error(reason) }
}

tagClasses(WritableStream, WritableStreamDefaultWriter, WritableStreamDefaultController)
