// `Writable`.

import { Array, Boolean, Error, Object, Reflect, Symbol, TypeError, queueMicrotask } from 'host:intrinsics'
import { needBytes, needEncoding } from '../buffer-text.js'
import { asBuffer } from '../buffer.js'
import { coded } from '../errors.js'
import { Line, Stream, addMembers, attempt, beginSide, closeIfDone, isPlainCall, subclass, whenConstructed } from './base.js'

export const Writable = subclass(Stream, function Writable(options) {
  if (isPlainCall(this)) return Reflect.construct(Writable, [options])
  beginWriting(this, options ?? {})
})

/** @type {(stream: any, options: any) => void} */
export function beginWriting(stream, options) {
  stream._writableState = {
    ...beginSide(stream, 'writable', options, ['write', 'writev', 'final']),
    writes: new Line(),
    onFinish: [],
    defaultEncoding: options.defaultEncoding ?? 'utf8',
    decodeStrings: options.decodeStrings !== false,
    corked: 0,
    /** A hook has been called, and has not called back. */
    isBusy: true,
    isAdvancing: false,
    needDrain: false,
    ending: false,
    finished: false,
  }
  whenConstructed(stream, () => {
    stream._writableState.isBusy = false
    advance(stream)
  })
}

/** @type {Methods} */
const methods = {
  _write(chunk, encoding, done) {
    if (!this._writev) throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'the stream has no _write')
    this._writev([{ chunk, encoding }], done)
  },

  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') return this.write(chunk, undefined, encoding)
    const state = this._writableState
    if (chunk === null) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'a stream cannot carry null')
    encoding ||= state.defaultEncoding
    if (!state.objectMode && (typeof chunk !== 'string' || state.decodeStrings)) {
      chunk = asBuffer(needBytes(chunk, 'the chunk', encoding))
      encoding = 'buffer'
    }
    if (state.ending || this.destroyed) {
      const error = state.ending ? coded(Error, 'ERR_STREAM_WRITE_AFTER_END', 'write was called after end') : destroyedError()
      queueMicrotask(() => callback?.(error))
      this.destroy(error)
      return false
    }
    const size = state.objectMode ? 1 : chunk.length
    state.length += size
    state.writes.push({ chunk, encoding, size, callback })
    advance(this)
    const hasRoom = state.length < state.highWaterMark || state.length === 0
    state.needDrain ||= !hasRoom
    return hasRoom && !this.destroyed
  },

  end(...args) {
    const state = this._writableState
    const callback = typeof args.at(-1) === 'function' ? args.pop() : () => {}
    if (args[0] !== undefined && args[0] !== null) this.write(args[0], args[1])
    if (state.finished) queueMicrotask(() => callback(coded(Error, 'ERR_STREAM_ALREADY_FINISHED', 'the stream has finished')))
    else if (this.destroyed) queueMicrotask(() => callback(this.errored ?? destroyedError()))
    else state.onFinish.push(callback)
    state.ending = true
    state.corked = 0
    advance(this)
    return this
  },

  cork() { this._writableState.corked++ },

  uncork() {
    if (this._writableState.corked > 0) this._writableState.corked--
    advance(this)
  },

  setDefaultEncoding(encoding) {
    this._writableState.defaultEncoding = needEncoding(encoding)
    return this
  },

  _abandonWrites() {
    const { writes, onFinish } = this._writableState
    const callbacks = [...Array.from({ length: writes.size }, () => writes.shift().callback), ...onFinish.splice(0)]
    for (const callback of callbacks) queueMicrotask(() => callback?.(this.errored ?? destroyedError()))
  },
}

/** @param {Function} Kind */
export function addWritableMembers(Kind) {
  addMembers(Kind, methods, {
    writable: stream => !stream.destroyed && !stream.writableEnded,
    writableEnded: stream => stream._writableState?.ending,
    writableFinished: stream => stream._writableState?.finished,
    writableLength: stream => stream._writableState?.length,
    writableCorked: stream => stream._writableState?.corked,
    writableNeedDrain: stream => stream._writableState?.needDrain,
    writableObjectMode: stream => stream._writableState?.objectMode,
    writableHighWaterMark: stream => stream._writableState?.highWaterMark,
  })
}
addWritableMembers(Writable)

// A `Duplex` inherits from `Readable`, and is one of these too.
Object.defineProperty(Writable, Symbol.hasInstance, {
  value(/** @type {any} */ stream) {
    return Object.prototype.isPrototypeOf.call(this.prototype, stream) || (this === Writable && Boolean(stream?._writableState))
  },
})

/**
 * Calls the hooks for as long as they call back at once, in a loop and not by recursion.
 * @param {any} stream
 */
function advance(stream) {
  const state = stream._writableState
  if (state.isAdvancing) return
  state.isAdvancing = true
  try {
    while (!state.isBusy && !state.corked && !stream.destroyed && state.writes.size > 0) writeNext(stream)
  } finally {
    state.isAdvancing = false
  }
  if (state.ending && !state.isBusy && !stream.destroyed) finish(stream)
}

/** @param {any} stream */
function writeNext(stream) {
  const state = stream._writableState
  const batch = Array.from({ length: stream._writev ? state.writes.size : 1 }, () => state.writes.shift())
  state.isBusy = true
  const done = (/** @type {unknown} */ error) => {
    state.isBusy = false
    for (const { size, callback } of batch) {
      state.length -= size
      if (callback) queueMicrotask(() => callback(error ?? null))
    }
    if (error) stream.destroy(error)
    if (state.needDrain && state.length === 0) queueMicrotask(() => tellOfRoom(stream))
    advance(stream)
  }
  if (batch.length === 1) stream._write(batch[0].chunk, batch[0].encoding, done)
  else stream._writev(batch.map(({ chunk, encoding }) => ({ chunk, encoding })), done)
}

/** @param {any} stream */
function tellOfRoom(stream) {
  const state = stream._writableState
  if (!state.needDrain || state.length > 0 || state.ending || stream.destroyed) return
  state.needDrain = false
  stream.emit('drain')
}

/** @param {any} stream */
function finish(stream) {
  const state = stream._writableState
  state.isBusy = true
  const final = (/** @type {Unchecked} */ done) => stream._final ? stream._final(done) : done()
  queueMicrotask(() => stream.destroyed || attempt(final, error => queueMicrotask(() => {
    if (error) stream.destroy(error)
    if (stream.destroyed) return
    state.finished = true
    for (const callback of state.onFinish.splice(0)) callback(null)
    stream.emit('finish')
    closeIfDone(stream)
  })))
}

const destroyedError = () => coded(Error, 'ERR_STREAM_DESTROYED', 'the stream has been destroyed')
