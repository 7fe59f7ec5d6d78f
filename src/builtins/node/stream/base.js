// What every stream has: its construction, its destruction, and a way to wait for its end.

import { Boolean, Error, Object, Promise, Symbol, queueMicrotask } from 'host:intrinsics'
import { abortError, coded, needFunction, needInteger, onAbort, wrongType } from '../errors.js'
import { EventEmitter, listen } from '../events.js'

export const defaultMarks = { bytes: 65536, objects: 16 }

export const Stream = subclass(EventEmitter, function Stream(options) { EventEmitter.call(this, options) })

/** @type {Methods} */
const lifeMethods = {
  destroy(error, callback) {
    const life = this._life
    if (life.destroyed) {
      if (callback) queueMicrotask(callback)
      return this
    }
    life.destroyed = true
    life.errored ??= error ?? null
    const report = (/** @type {unknown} */ failure) => {
      life.errored ??= failure ?? null
      life.closed = true
      callback?.(failure)
      this._abandonWrites?.()
      if (failure) queueMicrotask(() => this.emit('error', failure))
      queueMicrotask(() => {
        life.hasReported = true
        if (life.emitsClose) this.emit('close')
      })
    }
    whenConstructed(this, () => attempt(done => this._destroy(error ?? null, done), report))
    return this
  },

  _destroy: (error, done) => done(error),

  async [Symbol.asyncDispose]() {
    await new Promise(resolve => this.destroy(null, resolve))
  },
}

/**
 * @template Item
 * Taking from the front of a plain array would move all the rest.
 */
export class Line {
  /** @type {Item[]} */
  #front = []
  /** @type {Item[]} */
  #back = []

  get size() { return this.#front.length + this.#back.length }
  /** @param {Item} item */
  push(item) { this.#back.push(item) }
  /** @param {Item} item */
  unshift(item) { this.#front.push(item) }

  shift() {
    if (this.#front.length === 0) this.#front = this.#back.splice(0).reverse()
    return /** @type {Item} */ (this.#front.pop())
  }
}

/** @type {(Parent: Function, construct: Unchecked) => OldStyleClass} */
export function subclass(Parent, construct) {
  Object.setPrototypeOf(construct.prototype, Parent.prototype)
  return Object.setPrototypeOf(construct, Parent)
}

/**
 * Whether a constructor that got this as `this` was called neither with `new` nor by a subclass.
 * @type {(self: unknown) => boolean}
 */
export const isPlainCall = self => !(self instanceof Stream)

/** @type {(Kind: Function, methods: Methods, getters: Record<string, (stream: any) => unknown>) => void} */
export function addMembers(Kind, methods, getters) {
  Object.assign(Kind.prototype, lifeMethods, methods)
  for (const [name, get] of Object.entries(getters)) {
    // Libraries set some of these, as they had to in older releases.
    Object.defineProperty(Kind.prototype, name, { get() { return get(this) }, set() {}, configurable: true })
  }
  for (const name of ['destroyed', 'errored', 'closed']) {
    Object.defineProperty(Kind.prototype, name, {
      get() { return this._life?.[name] },
      set(value) { if (this._life) this._life[name] = value },
      configurable: true,
    })
  }
}

/**
 * Gives the state that both sides begin with. An option named in `hooks` becomes the method `_NAME`.
 * @type {(stream: any, side: 'readable' | 'writable', options: any, hooks: string[]) => { objectMode: boolean, highWaterMark: number, length: number }}
 */
export function beginSide(stream, side, options, hooks) {
  for (const hook of [...hooks, 'construct', 'destroy']) {
    if (typeof options[hook] === 'function') stream[`_${hook}`] = options[hook]
  }
  if (!stream._life) beginLife(stream, options)
  const objectMode = Boolean(options.objectMode || options[`${side}ObjectMode`])
  const mark = options.highWaterMark ?? options[`${side}HighWaterMark`] ?? defaultMarks[objectMode ? 'objects' : 'bytes']
  return { objectMode, highWaterMark: needInteger(mark, 'highWaterMark'), length: 0 }
}

/** @type {(stream: any, options: any) => void} */
function beginLife(stream, options) {
  Stream.call(stream, options)
  const life = stream._life = {
    destroyed: false, errored: null, closed: false, hasReported: false,
    emitsClose: options.emitClose !== false,
    destroysItself: options.autoDestroy !== false,
    /** @type {(() => void)[] | undefined} */
    waiting: stream._construct && [],
  }
  if (options.signal) addAbortSignal(options.signal, stream)
  if (!life.waiting) return
  queueMicrotask(() => attempt(done => stream._construct(done), error => {
    const { waiting } = life
    life.waiting = undefined
    if (error) stream.destroy(error)
    waiting?.forEach(goOn => goOn())
  }))
}

/** @type {(stream: any, goOn: () => void) => void} */
export function whenConstructed(stream, goOn) {
  if (stream._life.waiting) stream._life.waiting.push(goOn)
  else goOn()
}

/**
 * Calls a hook that takes a callback. `then` is called once, also if the hook throws.
 * @type {(hook: (done: Unchecked) => void, then: Unchecked) => void}
 */
export function attempt(hook, then) {
  let isDone = false
  /** @type {Unchecked} */
  const done = (...outcome) => {
    if (isDone) return
    isDone = true
    then(...outcome)
  }
  try {
    hook(done)
  } catch (error) {
    if (isDone) throw error
    done(error)
  }
}

/** @param {any} stream One of whose sides has just ended. */
export function closeIfDone(stream) {
  const isDone = stream.readableEnded !== false && stream.writableFinished !== false
  if (isDone && stream._life.destroysItself) stream.destroy()
}

/** @type {(signal: AbortSignal, stream: any) => any} */
export function addAbortSignal(signal, stream) {
  stream.once('close', onAbort(signal, () => stream.destroy(abortError(signal))))
  return stream
}

/**
 * Calls back once, when the stream has ended or failed. Gives the function that stops listening.
 * @type {Unchecked}
 */
export function finished(stream, options, callback) {
  if (typeof options === 'function') return finished(stream, {}, options)
  needFunction(callback, 'the callback')
  if (typeof stream?.on !== 'function') throw wrongType('the stream', 'a stream', stream)
  let reads = (options?.readable ?? typeof stream.read === 'function') && !stream.readableEnded
  let writes = (options?.writable ?? typeof stream.write === 'function') && !stream.writableFinished
  const life = stream._life
  const watchesAll = reads === (stream.readableEnded === false) && writes === (stream.writableFinished === false)
  const willClose = watchesAll && life?.destroysItself && life.emitsClose
  let isOver = false
  /** @type {Unchecked} */
  const report = (...error) => {
    if (isOver) return
    isOver = true
    stopWatchingSignal()
    callback.apply(stream, error)
  }
  const check = () => { if (!reads && !writes && !willClose) report() }
  const closed = () => {
    if (stream.errored) report(stream.errored)
    else if (reads || writes) report(coded(Error, 'ERR_STREAM_PREMATURE_CLOSE', 'the stream was closed before its end'))
    else report()
  }
  const stopWatchingSignal = onAbort(options?.signal, () => report(abortError(options.signal)))
  const stops = [
    stopWatchingSignal,
    listen(stream, 'end', () => { reads = false; check() }),
    listen(stream, 'finish', () => { writes = false; check() }),
    listen(stream, 'error', report),
    listen(stream, 'close', closed),
  ]
  queueMicrotask(life?.hasReported ? closed : check)
  return () => {
    isOver = true
    stops.forEach(stop => stop())
  }
}
