// The streams with two sides: `Duplex`, `Transform` and `PassThrough`.

import { Error, Object, Reflect } from 'host:intrinsics'
import { coded } from '../errors.js'
import { isPlainCall, subclass } from './base.js'
import { Readable, hasRoom } from './readable.js'
import { addWritableMembers, beginWriting } from './writable.js'

export const Duplex = subclass(Readable, function Duplex(options) {
  if (isPlainCall(this)) return Reflect.construct(Duplex, [options])
  Readable.call(this, options)
  beginWriting(this, options ?? {})
  this.allowHalfOpen = options?.allowHalfOpen !== false
})
addWritableMembers(Duplex)

export const Transform = subclass(Duplex, function Transform(options) {
  if (isPlainCall(this)) return Reflect.construct(Transform, [options])
  Duplex.call(this, options)
  if (options?.transform) this._transform = options.transform
  if (options?.flush) this._flush = options.flush
  const own = this._final
  // The readable side must end also where a subclass has a `_final` of its own.
  this._final = (/** @type {Unchecked} */ done) => {
    if (own) own.call(this, (/** @type {unknown} */ error) => error ? done(error) : flush(this, done))
    else flush(this, done)
  }
})

Object.assign(Transform.prototype, /** @type {Methods} */ ({
  _transform() { throw coded(Error, 'ERR_METHOD_NOT_IMPLEMENTED', 'the stream has no _transform') },

  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (/** @type {unknown} */ error, /** @type {unknown} */ output) => {
      if (error) return done(error)
      if (output !== undefined && output !== null) this.push(output)
      if (this.writableEnded || hasRoom(this._readableState)) done()
      else this._heldWrite = done
    })
  },

  _read() {
    const done = this._heldWrite
    this._heldWrite = undefined
    done?.()
  },
}))

export const PassThrough = subclass(Transform, function PassThrough(options) {
  if (isPlainCall(this)) return Reflect.construct(PassThrough, [options])
  Transform.call(this, options)
})
PassThrough.prototype._transform = /** @type {Unchecked} */ ((chunk, _encoding, done) => done(null, chunk))

/** @type {(stream: any, done: Unchecked) => void} */
function flush(stream, done) {
  /** @type {Unchecked} */
  const end = (error, output) => {
    if (error) return done(error)
    if (output !== undefined && output !== null) stream.push(output)
    stream.push(null)
    done()
  }
  if (stream._flush) stream._flush(end)
  else end()
}
