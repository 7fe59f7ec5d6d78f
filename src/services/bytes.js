// A subclass, so that `subarray` and `slice` give bytes that can be decoded too.

export default (/** @type {(bytes: Uint8Array, encoding: string) => string} */ decode) => class Bytes extends Uint8Array {
  toString(encoding = 'utf8') { return decode(this, encoding) }
}
