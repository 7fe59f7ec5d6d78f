// `node:buffer`.

import { Array, ArrayBuffer, Number, Object, RangeError, String, Symbol, Uint8Array } from 'host:intrinsics'
import { copyInto } from '../web/bytes.rs'
import { numberMethods } from './buffer-numbers.js'
import { encodingNamed, needBytes, needEncoding } from './buffer-text.js'
import * as natives from './encodings.rs'
import { coded, needInteger, needString, outOfRange, wrongType, wrongValue } from './errors.js'
import { complete } from './missing.js'
import { isForeign, kindOf, viewOf } from './values.rs'

const MAX_LENGTH = 2 ** 31 - 1
const MAX_STRING_LENGTH = 2 ** 30 - 1
const INSPECT_MAX_BYTES = 50
/** Each plugin has a class of its own, so the others' buffers are known by this. */
const IS_BUFFER = Symbol.for('cordis.buffer')

/** What `Buffer` really makes. They share a prototype. */
class Bytes extends Uint8Array {}

/** It is a function, since older libraries call it without `new`. */
export const Buffer = /** @type {OldStyleClass} */ (/** @type {Unchecked} */ (function Buffer(value, second, length) {
  return typeof value === 'number' ? alloc(value) : from(value, second, length)
}))

/**
 * It shares the bytes, unless they are another plugin's.
 * @type {(buffer: ArrayBufferLike, offset: number, length?: number) => any}
 */
function bufferOver(buffer, offset, length) {
  if (!isForeign(buffer)) return new Bytes(/** @type {ArrayBuffer} */ (buffer), offset, length)
  const theirs = viewOf(buffer, offset, length)
  const copy = new Bytes(theirs.length)
  copyInto(theirs, copy, 0)
  return copy
}

/** @type {(bytes: Uint8Array) => any} */
export const asBuffer = bytes => bufferOver(bytes.buffer, bytes.byteOffset, bytes.byteLength)

/**
 * Text if there is an encoding, and else a `Buffer`.
 * @type {(bytes: Uint8Array, encoding?: string | null) => any}
 */
export const present = (bytes, encoding) =>
  encoding && encoding !== 'buffer' ? natives.decode(bytes, needEncoding(encoding)) : asBuffer(bytes)

/** @type {Unchecked} */
function from(value, second, length) {
  if (typeof value === 'string') return asBuffer(needBytes(value, 'the value', typeof second === 'string' && second))
  if (isArrayBuffer(value)) {
    const offset = Math.trunc(second) || 0
    const count = length === undefined ? undefined : Math.max(Math.trunc(length) || 0, 0)
    if (offset < 0 || offset + (count ?? 0) > value.byteLength) throw outOfBounds()
    return bufferOver(value, offset, count)
  }
  if (typeof value === 'object' && value !== null) {
    const plain = value.valueOf?.() ?? value
    if (plain !== value && (typeof plain === 'string' || isArrayBuffer(plain))) return from(plain, second, length)
    if (typeof value.length === 'number') return new Bytes(value.length > 0 ? value : 0)
    if (value.length !== undefined || isArrayBuffer(value.buffer)) return new Bytes(0)
    if (value.type === 'Buffer' && Array.isArray(value.data)) return new Bytes(value.data)
    const text = value[Symbol.toPrimitive]?.('string')
    if (typeof text === 'string') return from(text, second)
  }
  throw wrongType('the value', 'a string, an array, a Buffer or an ArrayBuffer', value)
}

/** @type {Unchecked} */
function alloc(size, filling, encoding) {
  if (typeof size !== 'number') throw wrongType('the size', 'a number', size)
  if (!(size >= 0 && size <= MAX_LENGTH)) throw outOfRange('the size', `from 0 to ${MAX_LENGTH}`, size)
  /** @type {any} */
  const bytes = new Bytes(size)
  return filling === undefined || size === 0 ? bytes : bytes.fill(filling, 0, bytes.length, encoding)
}

/** @type {Methods} */
const statics = {
  from,
  alloc,
  allocUnsafe: size => alloc(size),
  allocUnsafeSlow: size => alloc(size),
  of: (...bytes) => new Bytes(bytes),
  isBuffer: value => value instanceof Uint8Array && IS_BUFFER in value,
  isEncoding: name => encodingNamed(name) !== undefined,
  compare: (left, right) => natives.compare(needArray(left, 'the first'), needArray(right, 'the second')),

  byteLength(value, encoding) {
    if (ArrayBuffer.isView(value) || isArrayBuffer(value)) return value.byteLength
    if (typeof value !== 'string') throw wrongType('the value', 'a string, a Buffer or an ArrayBuffer', value)
    switch (encodingNamed(encoding) ?? 'utf8') {
      case 'utf8': return natives.utf8Length(value)
      case 'utf16le': return value.length * 2
      case 'hex': return value.length >>> 1
      case 'base64': case 'base64url': return Math.floor(value.replace(/==?$/, '').length * 3 / 4)
      default: return value.length
    }
  },

  concat(list, length) {
    if (!Array.isArray(list)) throw wrongType('the list', 'an array', list)
    const total = list.reduce((sum, part) => sum + needArray(part, 'each part').length, 0)
    const whole = new Bytes(length === undefined || list.length === 0 ? total : needInteger(length, 'the length'))
    let at = 0
    for (const part of list) {
      whole.set(at + part.length > whole.length ? part.subarray(0, whole.length - at) : part, at)
      at = Math.min(at + part.length, whole.length)
    }
    return whole
  },

  copyBytesFrom(view, offset = 0, length = view?.length) {
    if (!ArrayBuffer.isView(view) || !('subarray' in view)) throw wrongType('the view', 'a typed array', view)
    const part = /** @type {Uint8Array} */ (view).subarray(offset, needInteger(offset, 'the offset') + needInteger(length, 'the length'))
    return from(needBytes(part, 'the view'))
  },
}

/** @type {Methods} */
const methods = {
  /** @type {Unchecked} */
  toString(encoding, start, end) {
    const isWhole = start === undefined && end === undefined
    const part = isWhole ? this : this.subarray(Math.max(start, 0), end === undefined ? end : Math.max(end, 0))
    return natives.decode(part, needEncoding(encoding === undefined ? encoding : String(encoding) || '""'))
  },

  toJSON() { return { type: 'Buffer', data: Array.from(this) } },
  equals(other) { return natives.compare(this, needArray(other, 'the other')) === 0 },
  slice(start, end) { return this.subarray(start, end) },
  indexOf(sought, offset, encoding) { return search(this, sought, offset, encoding, false) },
  lastIndexOf(sought, offset, encoding) { return search(this, sought, offset, encoding, true) },
  includes(sought, offset, encoding) { return search(this, sought, offset, encoding, false) >= 0 },

  subarray(start, end) {
    const first = placeIn(this, start, 0)
    return new Bytes(this.buffer, this.byteOffset + first, Math.max(placeIn(this, end, this.length) - first, 0))
  },

  compare(other, otherStart = 0, otherEnd = other?.length, start = 0, end) {
    needArray(other, 'the other')
    return natives.compare(
      this.subarray(needInteger(start, 'sourceStart'), needInteger(end ?? this.length, 'sourceEnd', 0, this.length)),
      other.subarray(needInteger(otherStart, 'targetStart'), needInteger(otherEnd, 'targetEnd', 0, other.length)))
  },

  copy(target, targetStart = 0, start = 0, end = MAX_LENGTH) {
    if (!ArrayBuffer.isView(target)) throw wrongType('the target', 'a Buffer or a Uint8Array', target)
    const room = needBytes(target, 'the target').subarray(needInteger(Math.floor(targetStart) || 0, 'targetStart'))
    const first = needInteger(Math.floor(start) || 0, 'sourceStart', 0, this.length)
    const part = this.subarray(first, Math.min(needInteger(Math.floor(Math.min(end, MAX_LENGTH)) || 0, 'sourceEnd'), first + room.length))
    room.set(part)
    return part.length
  },

  write(text, offset, length, encoding) {
    if (typeof offset === 'string') return this.write(text, 0, undefined, offset)
    if (typeof length === 'string') return this.write(text, offset, undefined, length)
    const start = needInteger(offset ?? 0, 'the offset', 0, this.length)
    const room = Math.min(needInteger(length ?? this.length, 'the length', 0, this.length), this.length - start)
    const name = needEncoding(encoding)
    const bytes = natives.encode(needString(text, 'the text'), name)
    let count = Math.min(bytes.length, room)
    // Only whole characters are written.
    while (name === 'utf8' && (bytes[count] & 0xc0) === 0x80) count--
    if (name === 'utf16le') count -= count % 2
    this.set(bytes.subarray(0, count), start)
    return count
  },

  fill(value, start = 0, end, encoding) {
    if (typeof value === 'string' && typeof start === 'string') return this.fill(value, 0, this.length, start)
    if (typeof value === 'string' && typeof end === 'string') return this.fill(value, start, this.length, end)
    const part = needBytes(this, 'this').subarray(needInteger(start, 'the offset'), needInteger(end ?? this.length, 'the end', 0, this.length))
    if (value === '' || (typeof value !== 'string' && !ArrayBuffer.isView(value))) {
      part.fill(value)
      return this
    }
    const pattern = needBytes(value, 'the value', encoding)
    if (pattern.length === 0) throw wrongValue('the filling', 'at least one byte', value)
    part.set(pattern.subarray(0, part.length))
    for (let filled = pattern.length; filled < part.length; filled *= 2) part.copyWithin(filled, 0, filled)
    return this
  },

  inspect() {
    const rest = this.length - INSPECT_MAX_BYTES
    const shown = this.toString('hex', 0, INSPECT_MAX_BYTES).replace(/..(?!$)/g, '$& ')
    return `<Buffer ${shown}${rest > 0 ? ` ... ${rest} more byte${rest > 1 ? 's' : ''}` : ''}>`
  },
}

/** @type {(bytes: Uint8Array, sought: unknown, offset: any, encoding: unknown, isBackwards: boolean) => number} */
function search(bytes, sought, offset, encoding, isBackwards) {
  if (typeof offset === 'string') return search(bytes, sought, undefined, offset, isBackwards)
  const pattern = typeof sought === 'number' ? Uint8Array.of(sought) : needBytes(sought, 'the value', encoding)
  const start = placeIn(bytes, Number.isNaN(Number(offset)) ? undefined : offset, isBackwards ? bytes.length : 0)
  if (isBackwards) {
    if (offset < -bytes.length && pattern.length > 0) return -1
    return natives.findLast(bytes.subarray(0, start + pattern.length), pattern) ?? -1
  }
  const found = natives.findFirst(bytes.subarray(start), pattern)
  return found === undefined ? -1 : start + found
}

/**
 * A negative index counts from the end.
 * @type {(bytes: Uint8Array, index: number | undefined, otherwise: number) => number}
 */
function placeIn({ length }, index, otherwise) {
  if (index === undefined) return otherwise
  const whole = Math.trunc(index) || 0
  return whole < 0 ? Math.max(length + whole, 0) : Math.min(whole, length)
}

/** @type {(value: any, name: string) => Uint8Array} */
function needArray(value, name) {
  if (!(value instanceof Uint8Array) && kindOf(value) !== 'Uint8Array') throw wrongType(name, 'a Buffer or a Uint8Array', value)
  return value
}

/** @type {(value: unknown) => boolean} */
export const isArrayBuffer = value => kindOf(value).endsWith('ArrayBuffer')

const outOfBounds = () => coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'the offset and the length must lie within the buffer')

Object.assign(Bytes.prototype, numberMethods, methods, {
  constructor: Buffer,
  toLocaleString: methods.toString,
  [Symbol.for('nodejs.util.inspect.custom')]: methods.inspect,
})
Object.defineProperty(Bytes.prototype, IS_BUFFER, { value: true })
Object.setPrototypeOf(Buffer, Uint8Array)
Object.assign(Buffer, statics, { prototype: Bytes.prototype, poolSize: 8192 })
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true })
Object.defineProperty(Buffer, Symbol.hasInstance, {
  /** @type {(this: Function, value: any) => boolean} */
  value(value) { return this === Buffer ? statics.isBuffer(value) : Object.prototype.isPrototypeOf.call(this.prototype, value) },
  configurable: true,
})

export default complete('buffer', {
  Buffer, INSPECT_MAX_BYTES, btoa: natives.btoa, atob: natives.atob, isUtf8: natives.isUtf8, isAscii: natives.isAscii,
  kMaxLength: MAX_LENGTH, kStringMaxLength: MAX_STRING_LENGTH, constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  get Blob() { return globalThis.Blob },
  get File() { return globalThis.File },
})
