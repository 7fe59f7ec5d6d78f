// `Readable`.

import { ArrayBuffer, Error, Map, Object, Promise, Reflect, Symbol, TypeError, queueMicrotask } from 'host:intrinsics'
import { needBytes } from '../buffer-text.js'
import { Buffer, asBuffer } from '../buffer.js'
import { coded, wrongType } from '../errors.js'
import { EventEmitter, listen } from '../events.js'
import { StringDecoder } from '../string-decoder.js'
import { Line, Stream, addMembers, beginSide, closeIfDone, finished, isPlainCall, subclass, whenConstructed } from './base.js'

export const Readable = subclass(Stream, function Readable(options) {
  if (isPlainCall(this)) return Reflect.construct(Readable, [options])
  this._readableState = {
    ...beginSide(this, 'readable', options ?? {}, ['read']),
    chunks: new Line(),
    pipes: new Map(),
    /** Null until somebody has chosen. */
    flowing: null,
    ended: false,
    endEmitted: false,
    encoding: null,
    /** Somebody has asked for data. */
    isWanted: false,
    /** `_read` has been called, and has not pushed yet. */
    reading: false,
    isInRead: false,
    isScheduled: false,
    /** Something has come since the last `readable`. */
    hasNews: false,
  }
  if (options?.encoding) this.setEncoding(options.encoding)
})

/** @type {Methods} */
const methods = {
  _read() { throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'the stream has no _read') },
  isPaused() { return this._readableState.flowing === false },

  push(given, encoding) {
    const state = this._readableState
    state.reading = false
    if (given === null) {
      if (!state.ended && state.decoder) keep(this, state.decoder.end())
      state.ended = state.hasNews = true
    } else if (state.ended) {
      this.destroy(coded(Error, 'ERR_STREAM_PUSH_AFTER_EOF', 'push was called after the end'))
    } else if (state.objectMode) {
      keep(this, given)
    } else if (typeof given === 'string' || ArrayBuffer.isView(given)) {
      const bytes = asBuffer(needBytes(given, 'the chunk', encoding))
      keep(this, state.decoder ? state.decoder.write(bytes) : bytes)
    } else if (given !== undefined) {
      this.destroy(wrongType('the chunk', 'a string, a Buffer or another typed array', given))
    }
    schedule(this)
    return !state.ended && hasRoom(state)
  },

  unshift(given, encoding) {
    const state = this._readableState
    if (given === null) return this.push(null)
    const chunk = state.objectMode || state.decoder ? given : asBuffer(needBytes(given, 'the chunk', encoding))
    state.chunks.unshift(chunk)
    state.length += state.objectMode ? 1 : chunk.length
    state.hasNews = true
    schedule(this)
  },

  read(size) {
    const state = this._readableState
    state.isWanted = true
    if (size > state.highWaterMark) state.highWaterMark = size
    askForMore(this)
    const chunk = this.destroyed ? null : take(state, size)
    if (chunk !== null || state.ended) schedule(this)
    if (chunk !== null) this.emit('data', chunk)
    return chunk
  },

  setEncoding(encoding) {
    const state = this._readableState
    state.decoder = new StringDecoder(encoding)
    state.encoding = state.decoder.encoding
    if (state.objectMode) return this
    let text = ''
    while (state.chunks.size > 0) text += state.decoder.write(state.chunks.shift())
    if (state.ended) text += state.decoder.end()
    if (text) state.chunks.push(text)
    state.length = text.length
    return this
  },

  on(name, listener) {
    EventEmitter.prototype.on.call(this, name, listener)
    const state = this._readableState
    if (name === 'data' && state.flowing !== false) this.resume()
    if (name === 'readable') {
      Object.assign(state, { flowing: false, isWanted: true, hasNews: state.length > 0 || state.ended })
      schedule(this)
    }
    return this
  },

  removeListener(name, listener) {
    EventEmitter.prototype.removeListener.call(this, name, listener)
    if (name === 'readable' && this.listenerCount(name) === 0) {
      this._readableState.flowing = null
      if (this.listenerCount('data') > 0) this.resume()
    }
    return this
  },

  resume() {
    const state = this._readableState
    if (state.flowing) return this
    state.flowing = this.listenerCount('readable') === 0
    queueMicrotask(() => this.emit('resume'))
    schedule(this)
    return this
  },

  pause() {
    if (this.isPaused()) return this
    this._readableState.flowing = false
    this.emit('pause')
    return this
  },

  pipe(target, { end = true } = {}) {
    const { pipes } = this._readableState
    const pipe = { isFull: false, stops: /** @type {(() => void)[]} */ ([]) }
    const finish = () => { if (end) target.end() }
    const leave = () => this.unpipe(target)
    pipes.set(target, pipe)
    pipe.stops.push(
      listen(this, 'data', chunk => {
        if (target.write(chunk) !== false || !pipes.has(target)) return
        pipe.isFull = true
        this.pause()
      }),
      listen(target, 'drain', () => {
        pipe.isFull = false
        resumeIfAllTake(this)
      }),
      listen(this, 'end', finish), listen(target, 'close', leave), listen(target, 'finish', leave))
    if (this.readableEnded) queueMicrotask(finish)
    target.emit('pipe', this)
    this.resume()
    return target
  },

  unpipe(only) {
    const { pipes } = this._readableState
    for (const [target, { stops }] of pipes) {
      if (only && target !== only) continue
      pipes.delete(target)
      for (const stop of stops) stop()
      target.emit('unpipe', this)
      if (pipes.size === 0) this.pause()
      else resumeIfAllTake(this)
    }
    return this
  },

  async * iterator({ destroyOnReturn = true } = {}) {
    let wake = () => {}
    /** @type {{ error: unknown } | undefined} */
    let ending
    const stops = [
      listen(this, 'readable', () => wake()),
      finished(this, { writable: false }, (/** @type {unknown} */ error) => {
        ending = { error }
        wake()
      }),
    ]
    try {
      for (;;) {
        const chunk = this.read()
        if (chunk !== null) yield chunk
        else if (ending?.error) throw ending.error
        else if (ending) return
        else await new Promise(resolve => { wake = () => resolve(undefined) })
      }
    } finally {
      if (!ending && destroyOnReturn) this.destroy()
      else stops.forEach(stop => stop())
    }
  },

  [Symbol.asyncIterator]() { return this.iterator() },

  async toArray() {
    const all = []
    for await (const chunk of this) all.push(chunk)
    return all
  },

  async forEach(visit) {
    for await (const chunk of this) await visit(chunk)
  },

  map(change) {
    return from((async function* (source) { for await (const chunk of source) yield change(chunk) })(this))
  },

  filter(isWanted) {
    return from((async function* (source) { for await (const chunk of source) if (await isWanted(chunk)) yield chunk })(this))
  },
}

addMembers(Readable, { ...methods, addListener: methods.on, off: methods.removeListener }, {
  readable: stream => !stream.destroyed && !stream.readableEnded,
  readableEnded: stream => stream._readableState?.endEmitted,
  readableFlowing: stream => stream._readableState?.flowing,
  readableLength: stream => stream._readableState?.length,
  readableEncoding: stream => stream._readableState?.encoding,
  readableObjectMode: stream => stream._readableState?.objectMode,
  readableHighWaterMark: stream => stream._readableState?.highWaterMark,
})

/** @type {Unchecked} */
export function from(source, options) {
  if (typeof source === 'string' || source instanceof Buffer) return from([source], options)
  const iterator = (source?.[Symbol.asyncIterator] ?? source?.[Symbol.iterator])?.call(source)
  if (!iterator) throw wrongType('the source', 'iterable', source)
  return new Readable({ objectMode: true, highWaterMark: 1, ...options, .../** @type {Methods} */ ({
    async read() {
      try {
        const { done, value } = await iterator.next()
        const chunk = done ? null : await value
        if (chunk === null && !done) throw coded(TypeError, 'ERR_STREAM_NULL_VALUES', 'a stream cannot carry null')
        this.push(chunk)
      } catch (error) {
        this.destroy(error)
      }
    },
    destroy(error, done) {
      const closing = (async () => iterator.return?.())()
      // A generator that is waiting would hold the error back for as long as it waits.
      if (error) done(error)
      closing.then(() => done(error), done)
    },
  }) })
}

Object.assign(Readable, /** @type {Methods} */ ({
  from,
  fromWeb: (stream, options) => from(stream, { objectMode: false, highWaterMark: undefined, ...options }),
  toWeb(stream) {
    const chunks = stream[Symbol.asyncIterator]()
    return new ReadableStream({
      async pull(controller) {
        const { done, value } = await chunks.next()
        if (done) controller.close()
        else controller.enqueue(value)
      },
      cancel() { stream.destroy() },
    })
  },
}))

/** @type {(state: { length: number, highWaterMark: number }) => boolean} */
export const hasRoom = state => state.length < state.highWaterMark || state.length === 0

/** @type {(stream: any, chunk: any) => void} */
function keep(stream, chunk) {
  const state = stream._readableState
  if (stream.destroyed || (!state.objectMode && chunk.length === 0)) return
  if (state.flowing && state.length === 0 && !state.isInRead && stream.listenerCount('data') > 0) {
    stream.emit('data', chunk)
    return
  }
  state.chunks.push(chunk)
  state.length += state.objectMode ? 1 : chunk.length
  state.hasNews = true
}

/** @type {(state: any, size?: number) => any} */
function take(state, size) {
  if (state.length === 0 || (size !== undefined && size <= 0)) return null
  if (state.objectMode || (size === undefined && state.flowing)) {
    const chunk = state.chunks.shift()
    state.length -= state.objectMode ? 1 : chunk.length
    return chunk
  }
  if (size !== undefined && size > state.length && !state.ended) return null
  const count = Math.min(Math.floor(size ?? Infinity) || Infinity, state.length)
  const parts = []
  for (let left = count; left > 0; left -= parts.at(-1).length) {
    const chunk = state.chunks.shift()
    if (chunk.length > left) state.chunks.unshift(chunk.slice(left))
    parts.push(chunk.slice(0, left))
  }
  state.length -= count
  if (parts.length === 1) return parts[0]
  return state.decoder ? parts.join('') : Buffer.concat(parts)
}

/** @param {any} stream */
function askForMore(stream) {
  const state = stream._readableState
  if (state.reading || state.ended || stream.destroyed || !hasRoom(state)) return
  state.reading = true
  whenConstructed(stream, () => {
    if (stream.destroyed) return
    state.isInRead = true
    try {
      stream._read(state.highWaterMark)
    } catch (error) {
      stream.destroy(error)
    }
    state.isInRead = false
  })
}

/**
 * Soon, passes on what has come, asks for more, and tells of the end.
 * @param {any} stream
 */
function schedule(stream) {
  const state = stream._readableState
  if (state.isScheduled) return
  state.isScheduled = true
  queueMicrotask(() => {
    state.isScheduled = false
    if (stream.destroyed || state.endEmitted) return
    if (state.hasNews) {
      state.hasNews = false
      stream.emit('readable')
    }
    while (state.flowing && stream.read() !== null) continue
    if (!state.isWanted) return
    askForMore(stream)
    if (!state.ended || state.length > 0 || state.hasNews || stream.destroyed) return
    state.endEmitted = true
    stream.emit('end')
    if (stream.allowHalfOpen === false) stream.end()
    closeIfDone(stream)
  })
}

/** @param {any} stream */
function resumeIfAllTake(stream) {
  if ([...stream._readableState.pipes.values()].every(pipe => !pipe.isFull)) stream.resume()
}
