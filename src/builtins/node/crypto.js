// `node:crypto`: hashes, HMAC, derived keys and random values.

import { Error, Number, Promise, RangeError, TypeError } from 'host:intrinsics'
import { encodingNamed, needBytes } from './buffer-text.js'
import { Buffer, asBuffer, isArrayBuffer, present } from './buffer.js'
import * as natives from './crypto.rs'
import { coded, needInteger, needString, outOfRange, wrongType } from './errors.js'
import { complete } from './missing.js'
import { runLater, runNow, withCallback } from './steps.js'
import { setImmediate } from './timers-promises.js'
import { viewOf } from './values.rs'

const ALGORITHMS = ['md5', 'sha1', 'sha256', 'sha384', 'sha512']
const MAX_BYTES = 2 ** 31 - 1
const MAX_RANGE = 2 ** 48

class Digest {
  /** @type {natives.Digest | undefined} */
  #state

  /** @param {natives.Digest} state */
  constructor(state) { this.#state = state }

  /** @type {(data: unknown, encoding?: string) => this} */
  update(data, encoding) {
    const state = this.#unfinished()
    for (const piece of piecesOf(needBytes(data, 'the data', encodingNamed(encoding)))) natives.update(state, piece)
    return this
  }

  /** @param {string} [encoding] */
  digest(encoding) {
    const bytes = natives.finish(this.#unfinished())
    this.#state = undefined
    return present(bytes, encodingNamed(encoding))
  }

  copy() { return new Hash(natives.copy(this.#unfinished())) }

  #unfinished() {
    if (!this.#state) throw coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'the digest has been taken already')
    return this.#state
  }
}

class Hash extends Digest {}
class Hmac extends Digest {}

/** @type {Unchecked} */
const createHash = algorithm => new Hash(natives.begin(needAlgorithm(algorithm, Error)))

/** @type {Unchecked} */
const createHmac = (algorithm, key, options) =>
  new Hmac(natives.begin(needAlgorithm(algorithm, TypeError), needData(key, 'the key', options?.encoding)))

/** @type {Unchecked} */
function* pbkdf2(password, salt, iterations, length, algorithm) {
  const step = natives.beginPbkdf2(needData(password, 'the password'), needData(salt, 'the salt'), needAlgorithm(algorithm, TypeError),
    needInteger(iterations, 'iterations', 1, MAX_BYTES), needInteger(length, 'the length', 0, MAX_BYTES))
  for (;;) {
    const key = step()
    if (key) return asBuffer(key)
    yield
  }
}

/** @type {Unchecked} */
function hkdfSync(algorithm, key, salt, info, length) {
  const secret = createHmac(algorithm, needData(salt, 'the salt')).update(needData(key, 'the key')).digest()
  if (needInteger(length, 'the length') > 255 * secret.length) {
    throw coded(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', `${algorithm} gives at most ${255 * secret.length} bytes`)
  }
  const blocks = [Buffer.alloc(0)]
  for (let count = 1; (count - 1) * secret.length < length; count++) {
    blocks.push(createHmac(algorithm, secret).update(blocks.at(-1)).update(needData(info, 'info')).update(Buffer.of(count)).digest())
  }
  return Buffer.concat(blocks, length).buffer
}

/** @type {Unchecked} */
function randomFillSync(target, offset = 0, size) {
  if (typeof target === 'string') throw wrongType('the target', 'a Buffer or another typed array', target)
  const bytes = needData(target, 'the target')
  const unit = target.BYTES_PER_ELEMENT ?? 1
  const start = needInteger(offset, 'the offset', 0, bytes.length / unit) * unit
  const end = size === undefined ? undefined : start + needInteger(size, 'the size', 0, (bytes.length - start) / unit) * unit
  for (const piece of piecesOf(bytes.subarray(start, end))) natives.fillRandom(piece)
  return target
}

/** @type {Unchecked} */
function randomInt(min, max) {
  if (max === undefined) return randomInt(0, min)
  for (const bound of [min, max]) if (!Number.isSafeInteger(bound)) throw wrongType('a bound', 'a safe integer', bound)
  const range = max - min
  if (range <= 0 || range >= MAX_RANGE) throw outOfRange('max', 'above min, by less than 2 ** 48', max)
  for (;;) {
    // A draw from the last, partial stretch would favour the low numbers.
    const draw = randomFillSync(Buffer.alloc(6)).readUIntBE(0, 6)
    if (draw < MAX_RANGE - MAX_RANGE % range) return min + draw % range
  }
}

/** @type {Unchecked} */
function timingSafeEqual(...pair) {
  const [left, right] = [0, 1].map(index => {
    if (typeof pair[index] === 'string') throw wrongType('each side', 'a Buffer or another typed array', pair[index])
    return needData(pair[index], 'each side')
  })
  if (left.length !== right.length) throw coded(RangeError, 'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH', 'both sides must have one length')
  return natives.equalInConstantTime(left, right)
}

/** @type {(given: unknown, Kind: ErrorConstructor) => string} */
function needAlgorithm(given, Kind) {
  const name = needString(given, 'the algorithm').toLowerCase().replace(/^rsa-/, '').replace('-', '')
  if (ALGORITHMS.includes(name)) return name
  throw coded(Kind, 'ERR_CRYPTO_INVALID_DIGEST', `the digest ${given} is not supported; there are ${ALGORITHMS.join(', ')}`)
}

/** @type {(data: any, name: string, encoding?: string) => Uint8Array} */
const needData = (data, name, encoding) => isArrayBuffer(data) ? viewOf(data) : needBytes(data, name, encoding)

/** @param {Uint8Array} bytes */
function* piecesOf(bytes) {
  for (let at = 0; at < bytes.length; at += natives.PIECE_BYTES) yield bytes.subarray(at, at + natives.PIECE_BYTES)
}

/** @type {(make: Unchecked) => Unchecked} */
const answeringLater = make => withCallback((...args) => Promise.resolve(make(...args)))

/** @type {(make: Unchecked) => Unchecked} */
const withOptionalCallback = make => (...args) => typeof args.at(-1) === 'function' ? answeringLater(make)(...args) : make(...args)

export default complete('crypto', {
  Hash, Hmac, createHash, createHmac, hkdfSync, randomFillSync, timingSafeEqual,
  .../** @type {Methods} */ ({
    hash: (algorithm, data, encoding = 'hex') => createHash(algorithm).update(data).digest(encoding.outputEncoding ?? encoding),
    getHashes: () => [...ALGORITHMS],
    hkdf: answeringLater(hkdfSync),
    pbkdf2Sync: (...args) => runNow(pbkdf2(...args)),
    pbkdf2: withCallback((...args) => runLater(pbkdf2(...args), setImmediate)),
    randomBytes: withOptionalCallback(size => randomFillSync(Buffer.alloc(size))),
    randomInt: withOptionalCallback(randomInt),
    randomFill: answeringLater(randomFillSync),
    randomUUID: natives.randomUUID,
    getRandomValues: array => crypto.getRandomValues(array),
  }),
  get webcrypto() { return crypto },
  get subtle() { return crypto.subtle },
})
