// The methods of a `Buffer` that read and write numbers.

import { ArrayBuffer, BigInt, DataView, Number, RangeError, Uint8Array } from 'host:intrinsics'
import { coded, needInteger, outOfRange, wrongType } from './errors.js'

const scratch = new DataView(new ArrayBuffer(8))
const scratchBytes = new Uint8Array(scratch.buffer)

/** @type {Methods} */
export const numberMethods = {}

for (const [order, isLittle] of /** @type {const} */ ([['LE', true], ['BE', false]])) {
  for (const [sign, isSigned] of /** @type {const} */ ([['Int', true], ['UInt', false]])) {
    for (const size of [1, 2, 4]) {
      add(size === 1 ? `${sign}8` : `${sign}${size * 8}${order}`,
        function (offset = 0) { return readInteger(this, offset, size, isLittle, isSigned) },
        function (value, offset = 0) { return writeInteger(this, value, offset, size, isLittle, isSigned) })
    }
    add(sign + order,
      function (offset, size) { return readInteger(this, offset, needInteger(size, 'byteLength', 1, 6), isLittle, isSigned) },
      function (value, offset, size) {
        return writeInteger(this, value, offset, needInteger(size, 'byteLength', 1, 6), isLittle, isSigned)
      })
    add(`Big${sign}64${order}`,
      function (offset = 0) { return load(this, offset, 8)[isSigned ? 'getBigInt64' : 'getBigUint64'](0, isLittle) },
      function (value, offset = 0) {
        if (typeof value !== 'bigint') throw wrongType('the value', 'a BigInt', value)
        if (BigInt[isSigned ? 'asIntN' : 'asUintN'](64, value) !== value) throw outOfRange('the value', 'of 64 bits', value)
        scratch.setBigUint64(0, value, isLittle)
        return store(this, offset, 8)
      })
  }
  for (const [name, size, kind] of /** @type {const} */ ([['Float', 4, 'Float32'], ['Double', 8, 'Float64']])) {
    add(name + order,
      function (offset = 0) { return load(this, offset, size)[`get${kind}`](0, isLittle) },
      function (value, offset = 0) {
        scratch[`set${kind}`](0, value, isLittle)
        return store(this, offset, size)
      })
  }
}

for (const size of [2, 4, 8]) {
  numberMethods[`swap${size * 8}`] = function () {
    if (this.length % size) throw coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `the length must be a multiple of ${size}`)
    for (let at = 0; at < this.length; at += size) this.subarray(at, at + size).reverse()
    return this
  }
}

/** @type {(name: string, read: Unchecked, write: Unchecked) => void} */
function add(name, read, write) {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    numberMethods[`read${spelling}`] = read
    numberMethods[`write${spelling}`] = write
  }
}

/** @type {(bytes: Uint8Array, offset: number, size: number, isLittle: boolean, isSigned: boolean) => number} */
function readInteger(bytes, offset, size, isLittle, isSigned) {
  checkRoom(bytes, offset, size)
  let value = 0
  for (let index = 0; index < size; index++) value = value * 256 + bytes[offset + (isLittle ? size - 1 - index : index)]
  return isSigned && value >= 256 ** size / 2 ? value - 256 ** size : value
}

/** @type {(bytes: Uint8Array, given: number, offset: number, size: number, isLittle: boolean, isSigned: boolean) => number} */
function writeInteger(bytes, given, offset, size, isLittle, isSigned) {
  const min = isSigned ? -(256 ** size) / 2 : 0
  const max = min + 256 ** size - 1
  if (given < min || given > max) throw outOfRange('the value', `from ${min} to ${max}`, given)
  checkRoom(bytes, offset, size)
  let rest = Math.trunc(given)
  for (let index = 0; index < size; index++) {
    bytes[offset + (isLittle ? index : size - 1 - index)] = rest
    rest = Math.floor(rest / 256)
  }
  return offset + size
}

/** @type {(bytes: Uint8Array, offset: number, size: number) => DataView} */
function load(bytes, offset, size) {
  checkRoom(bytes, offset, size)
  for (let index = 0; index < size; index++) scratchBytes[index] = bytes[offset + index]
  return scratch
}

/** @type {(bytes: Uint8Array, offset: number, size: number) => number} */
function store(bytes, offset, size) {
  checkRoom(bytes, offset, size)
  for (let index = 0; index < size; index++) bytes[offset + index] = scratchBytes[index]
  return offset + size
}

/** @type {(bytes: Uint8Array, offset: number, size: number) => void} */
function checkRoom(bytes, offset, size) {
  if (bytes.length < size && Number.isInteger(offset)) {
    throw coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', `the buffer has fewer than ${size} bytes`)
  }
  needInteger(offset, 'the offset', 0, bytes.length - size)
}
