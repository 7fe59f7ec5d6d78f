// `crypto.subtle`: SHA, HMAC, AES-GCM, PBKDF2 and HKDF.

import { JSONParse, JSONStringify, TypeError, Uint8Array } from 'host:intrinsics'
import { Collector, copyBytes, decodeText, encodeText, pause } from './bytes.rs'
import { hashOf, keyOf, nameOf, required, secretFor, secretOf } from './crypto-key.js'
import { getRandomValues } from './crypto.rs'
import { DOMException } from './errors.rs'
import { digest, fromBase64Url, gcm, hmac, isEqual, pbkdf2, toBase64Url } from './subtle.rs'
import { HOST_ONLY, checkHostOnly, filter, includes, isObject, tagClasses } from './support.js'

/** @import { Secret } from './crypto-key.js' */

/** @type {Record<string, { blockBits: number, inJwk: string }>} */
const HMAC_KEYS = {
  'SHA-1': { blockBits: 512, inJwk: 'HS1' },
  'SHA-256': { blockBits: 512, inJwk: 'HS256' },
  'SHA-384': { blockBits: 1024, inJwk: 'HS384' },
  'SHA-512': { blockBits: 1024, inJwk: 'HS512' },
}

export class SubtleCrypto {
  /** @param {unknown} key */
  constructor(key) { checkHostOnly(key) }

  /** @type {(algorithm: unknown, data: unknown) => Promise<unknown>} */
  async digest(algorithm, data) { return digest(hashOf(algorithm), data).buffer }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<unknown>} */
  async sign(algorithm, key, data) { return signature(algorithm, key, 'sign', data).buffer }

  /** @type {(algorithm: unknown, key: unknown, given: unknown, data: unknown) => Promise<boolean>} */
  async verify(algorithm, key, given, data) { return isEqual(signature(algorithm, key, 'verify', data), given) }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<unknown>} */
  async encrypt(algorithm, key, data) { return cipher(algorithm, key, 'encrypt', data).buffer }

  /** @type {(algorithm: unknown, key: unknown, data: unknown) => Promise<unknown>} */
  async decrypt(algorithm, key, data) { return cipher(algorithm, key, 'decrypt', data).buffer }

  /** @type {(algorithm: unknown, extractable: unknown, usages: unknown) => Promise<unknown>} */
  async generateKey(algorithm, extractable, usages) {
    return keyOf(algorithm, getRandomValues(new Uint8Array(keyBits(algorithm) / 8)), extractable, usages)
  }

  /** @type {(format: unknown, data: unknown, algorithm: unknown, extractable: unknown, usages: unknown) => Promise<unknown>} */
  async importKey(format, data, algorithm, extractable, usages) { return imported(format, data, algorithm, extractable, usages) }

  /** @type {(format: unknown, key: unknown) => Promise<unknown>} */
  async exportKey(format, key) { return exported(format, key) }

  /** @type {(algorithm: unknown, key: unknown, length?: unknown) => Promise<unknown>} */
  async deriveBits(algorithm, key, length) { return (await derived(algorithm, key, 'deriveBits', length)).buffer }

  /** @type {(algorithm: unknown, key: unknown, wanted: unknown, extractable: unknown, usages: unknown) => Promise<unknown>} */
  async deriveKey(algorithm, key, wanted, extractable, usages) {
    return keyOf(wanted, await derived(algorithm, key, 'deriveKey', keyBits(wanted)), extractable, usages)
  }

  /** @type {(format: unknown, key: unknown, wrapper: unknown, algorithm: unknown) => Promise<unknown>} */
  async wrapKey(format, key, wrapper, algorithm) {
    const plain = exported(format, key)
    return cipher(algorithm, wrapper, 'wrapKey', format === 'jwk' ? encodeText(JSONStringify(plain)) : plain).buffer
  }

  /** @type {(...args: unknown[]) => Promise<unknown>} */
  async unwrapKey(format, wrapped, wrapper, algorithm, wanted, extractable, usages) {
    const plain = cipher(algorithm, wrapper, 'unwrapKey', wrapped)
    return imported(format, format === 'jwk' ? JSONParse(decodeText(plain)) : plain, wanted, extractable, usages)
  }
}

tagClasses(SubtleCrypto)

export const subtle = new SubtleCrypto(HOST_ONLY)

/** @type {(message: string) => Error} */
const operationError = message => new DOMException(message, 'OperationError')

/** @type {(algorithm: unknown, key: unknown, usage: string, data: unknown) => Uint8Array} */
function signature(algorithm, key, usage, data) {
  const { hash, bytes } = secretFor(key, nameOf(algorithm, ['HMAC']), usage)
  return hmac(`${hash}`, bytes, data)
}

/** @type {(algorithm: any, key: unknown, usage: string, data: unknown) => Uint8Array} */
function cipher(algorithm, key, usage, data) {
  const name = nameOf(algorithm, ['AES-GCM'])
  const iv = copyBytes(required(algorithm, 'iv'))
  const { bytes } = secretFor(key, name, usage)
  const { additionalData, tagLength = 128 } = algorithm
  if (!includes([32, 64, 96, 104, 112, 120, 128], +tagLength)) throw operationError(`a tag cannot have ${tagLength} bits`)
  if (iv.length < 12 || iv.length > 128) throw operationError('the iv must have 12 to 128 bytes')
  const encrypts = usage === 'encrypt' || usage === 'wrapKey'
  const result = gcm({ encrypts, key: bytes, iv, additionalData, tagBytes: tagLength / 8, data })
  if (!result) throw operationError('the data has been changed, or the key or the iv is wrong')
  return result
}

/** @type {(algorithm: any) => number} The size of a key that is to be made. */
function keyBits(algorithm) {
  if (nameOf(algorithm, ['HMAC', 'AES-GCM']) === 'AES-GCM') {
    const bits = +required(algorithm, 'length')
    if (!includes([128, 192, 256], bits)) throw operationError('an AES key has 128, 192 or 256 bits')
    return bits
  }
  const bits = +(algorithm.length ?? HMAC_KEYS[hashOf(required(algorithm, 'hash'))].blockBits)
  if (!(bits > 0 && bits % 8 === 0)) throw operationError("a key's length must be a multiple of 8")
  return bits
}

/** @type {(algorithm: any, key: unknown, usage: string, bits: any) => Promise<Uint8Array>} */
async function derived(algorithm, key, usage, bits) {
  const name = nameOf(algorithm, ['PBKDF2', 'HKDF'])
  const hash = hashOf(required(algorithm, 'hash'))
  const salt = required(algorithm, 'salt')
  const { bytes } = secretFor(key, name, usage)
  if (bits === null || !(bits >= 0 && bits % 8 === 0)) throw operationError('the length must be a multiple of 8')
  if (name === 'HKDF') return hkdf(hash, hmac(hash, copyBytes(salt), bytes), required(algorithm, 'info'), bits / 8)
  const iterations = +required(algorithm, 'iterations')
  if (!(iterations >= 0 && iterations < 2 ** 32)) throw new TypeError('iterations is out of range')
  if (iterations < 1) throw operationError('iterations cannot be zero')
  const step = pbkdf2(hash, bytes, salt, iterations, bits / 8)
  for (;;) {
    const result = step()
    if (result) return result
    await pause()
  }
}

/** @type {(hash: string, key: Uint8Array, info: unknown, length: number) => Uint8Array} The second half of RFC 5869. */
function hkdf(hash, key, info, length) {
  if (length > 255 * key.length) throw operationError('HKDF cannot give that many bits')
  const output = new Collector()
  const input = new Collector()
  const count = new Uint8Array(1)
  while (count[0] * key.length < length) {
    count[0]++
    input.add(info)
    input.add(count)
    const block = hmac(hash, key, input.takeBytes())
    output.add(block)
    input.add(block)
  }
  return copyBytes(output.takeBytes(), 0, length)
}

/** @type {(format: unknown) => boolean} */
function isJwk(format) {
  if (format === 'pkcs8' || format === 'spki') throw new DOMException(`${format} keys are not supported here`, 'NotSupportedError')
  if (!includes(['raw', 'raw-secret', 'jwk'], format)) throw new TypeError("a key's format must be raw or jwk")
  return format === 'jwk'
}

/** @type {(secret: Secret) => string} */
const nameInJwk = ({ hash, bytes }) => hash ? HMAC_KEYS[hash].inJwk : `A${bytes.length * 8}GCM`

/** @type {(format: unknown, data: any, algorithm: unknown, extractable: unknown, usages: unknown) => unknown} */
function imported(format, data, algorithm, extractable, usages) {
  if (!isJwk(format)) return keyOf(algorithm, copyBytes(data), extractable, usages)
  nameOf(algorithm, ['HMAC', 'AES-GCM'])
  const bytes = isObject(data) && data.kty === 'oct' && typeof data.k === 'string' && fromBase64Url(data.k)
  if (!bytes) throw new DOMException("the JWK must have kty: 'oct' and a k in base64url", 'DataError')
  const key = keyOf(algorithm, bytes, extractable, usages)
  const forbidden = filter(key.usages, usage => data.key_ops !== undefined && !includes(data.key_ops, usage))
  const isOtherAlgorithm = data.alg !== undefined && data.alg !== nameInJwk(secretOf(key))
  if (isOtherAlgorithm || forbidden.length > 0 || (data.ext === false && extractable)) {
    throw new DOMException("the JWK's alg, key_ops or ext does not allow this key", 'DataError')
  }
  return key
}

/** @type {(format: unknown, key: unknown) => unknown} */
function exported(format, key) {
  const secret = secretOf(key)
  const wantsJwk = isJwk(format)
  if (!secret.extractable) throw new DOMException('the key is not extractable', 'InvalidAccessError')
  if (!wantsJwk) return copyBytes(secret.bytes).buffer
  return { key_ops: filter(secret.usages, () => true), ext: true, alg: nameInJwk(secret), kty: 'oct', k: toBase64Url(secret.bytes) }
}
