// `node:zlib`.

import { Object, Promise, RangeError, Uint8Array } from 'host:intrinsics'
import { needBytes } from './buffer-text.js'
import { Buffer, isArrayBuffer } from './buffer.js'
import { importModule } from './catalog.rs'
import { coded, needInteger } from './errors.js'
import { complete } from './missing.js'
import { runLater, runNow, withCallback } from './steps.js'
import { setImmediate } from './timers-promises.js'
import { viewOf } from './values.rs'
import * as natives from './zlib.rs'

const constants = Object.freeze({
  Z_NO_FLUSH: 0, Z_PARTIAL_FLUSH: 1, Z_SYNC_FLUSH: 2, Z_FULL_FLUSH: 3, Z_FINISH: 4,
  Z_OK: 0, Z_STREAM_END: 1, Z_DATA_ERROR: -3, Z_BUF_ERROR: -5,
  Z_NO_COMPRESSION: 0, Z_BEST_SPEED: 1, Z_BEST_COMPRESSION: 9, Z_DEFAULT_COMPRESSION: -1, Z_DEFAULT_STRATEGY: 0,
  BROTLI_PARAM_MODE: 0, BROTLI_PARAM_QUALITY: 1, BROTLI_PARAM_LGWIN: 2, BROTLI_PARAM_SIZE_HINT: 5,
  BROTLI_MODE_GENERIC: 0, BROTLI_MODE_TEXT: 1, BROTLI_MIN_QUALITY: 0, BROTLI_MAX_QUALITY: 11, BROTLI_DEFAULT_QUALITY: 11,
})

/** Each function's name, its format, and whether it compresses. `unzip` tells its format from the input. */
const JOBS = /** @type {const} */ ([
  ['gzip', 'gzip', true], ['gunzip', 'gzip', false], ['deflate', 'deflate', true], ['inflate', 'deflate', false],
  ['deflateRaw', 'raw', true], ['inflateRaw', 'raw', false], ['unzip', undefined, false],
  ['brotliCompress', 'brotli', true], ['brotliDecompress', 'brotli', false],
])

/** @typedef {(input: Uint8Array, isLast: boolean) => Generator<Uint8Array>} Converter It yields the output in pieces. */

/** @type {(format: string | undefined, compresses: boolean, options: any) => Converter} */
function converter(format, compresses, options) {
  const level = format === 'brotli' ? options?.params?.[constants.BROTLI_PARAM_QUALITY] : needInteger(options?.level ?? -1, 'level', -1, 9)
  /** @type {natives.Step | undefined} */
  let step
  return function* (input, isLast) {
    if (input.length === 0 && !isLast) return
    step ??= natives.begin(format ?? (input[0] === 0x1f ? 'gzip' : 'deflate'), compresses, level)
    for (let progress = step(input, isLast); progress; progress = step(input, isLast)) {
      input = input.subarray(progress[0])
      yield progress[1]
    }
  }
}

/** @type {(convert: Converter, data: any, options: any) => import('./steps.js').Steps} */
function* convertAll(convert, data, options) {
  const input = isArrayBuffer(data) ? viewOf(data) : needBytes(data, 'the data')
  // Bad arguments have thrown by now, and bad data fails later.
  yield
  const pieces = []
  let room = options?.maxOutputLength ?? Infinity
  for (const piece of convert(input, true)) {
    room -= piece.length
    if (room < 0) throw coded(RangeError, 'ERR_BUFFER_TOO_LARGE', `the output has more than ${options.maxOutputLength} bytes`)
    pieces.push(piece)
    yield
  }
  return Buffer.concat(pieces)
}

/** @param {Converter} convert */
function streamOf(convert) {
  const { Transform } = importModule('stream')
  let wake = () => {}
  /** @type {(pieces: Iterable<Uint8Array>) => Promise<void>} */
  const pass = async pieces => {
    for (const piece of pieces) {
      // A little input can give a great deal, so it waits for the reader between pieces.
      if (piece.length > 0 && !stream.push(piece)) await new Promise(resolve => { wake = () => resolve(undefined) })
      await setImmediate()
      if (stream.destroyed) return
    }
  }
  const stream = new Transform(/** @type {Methods} */ ({
    transform: (chunk, _encoding, done) => pass(convert(chunk, false)).then(() => done(), done),
    flush: done => pass(convert(new Uint8Array(), true)).then(() => done(), done),
    read() {
      wake()
      Transform.prototype._read.call(this)
    },
  }))
  return stream
}

/** @type {Methods} */
const functions = {
  crc32: (data, start = 0) => natives.crc32(needBytes(data, 'the data'), needInteger(start, 'the value', 0, 2 ** 32 - 1)),
}
for (const [name, format, compresses] of JOBS) {
  /** @type {Unchecked} */
  const job = (data, options) => convertAll(converter(format, compresses, options), data, options)
  functions[`${name}Sync`] = (data, options) => runNow(job(data, options))
  functions[name] = withCallback((data, options) => runLater(job(data, options), setImmediate))
  functions[`create${name[0].toUpperCase()}${name.slice(1)}`] = options => streamOf(converter(format, compresses, options))
}

export default complete('zlib', { ...functions, constants })
