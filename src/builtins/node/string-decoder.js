// `node:string_decoder`.

import { Object, Uint8Array } from 'host:intrinsics'
import { needBytes, needEncoding } from './buffer-text.js'
import { decode } from './encodings.rs'

const NOTHING = new Uint8Array()

export const StringDecoder = /** @type {OldStyleClass} */ (/** @type {Unchecked} */ (function StringDecoder(encoding) {
  this.encoding = needEncoding(encoding)
  Object.defineProperty(this, '_held', { value: NOTHING, writable: true })
}))

Object.assign(StringDecoder.prototype, /** @type {Methods} */ ({
  write(chunk) {
    if (typeof chunk === 'string') return chunk
    let bytes = needBytes(chunk, 'the chunk')
    if (this._held.length > 0) {
      const joined = new Uint8Array(this._held.length + bytes.length)
      joined.set(this._held)
      joined.set(bytes, this._held.length)
      bytes = joined
    }
    const end = bytes.length - unfinished(bytes, this.encoding)
    this._held = bytes.slice(end)
    return decode(bytes.subarray(0, end), this.encoding)
  },

  end(chunk = '') {
    const text = this.write(chunk) + decode(this._held, this.encoding)
    this._held = NOTHING
    return text
  },
}))

/**
 * How many of the last bytes cannot be decoded without those that follow.
 * @type {(bytes: Uint8Array, encoding: string) => number}
 */
function unfinished(bytes, encoding) {
  const { length } = bytes
  if (encoding.startsWith('base64')) return length % 3
  if (encoding === 'utf16le') return length % 2 + ((bytes[length - length % 2 - 1] & 0xfc) === 0xd8 ? 2 : 0)
  for (let back = 1; encoding === 'utf8' && back <= Math.min(length, 3); back++) {
    const leadingOnes = Math.clz32(~bytes[length - back] << 24)
    if (leadingOnes !== 1) return leadingOnes > back && leadingOnes <= 4 ? back : 0
  }
  return 0
}

export default { StringDecoder }
