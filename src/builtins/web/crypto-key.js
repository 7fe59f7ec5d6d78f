// `CryptoKey`, and which algorithms there are. All keys are secret ones.

import { ArrayIsArray, TypeError } from 'host:intrinsics'
import { DOMException } from './errors.rs'
import { upperCase } from './subtle.rs'
import { HOST_ONLY, checkHostOnly, codedError, filter, includes, invalidType, isObject, tagClasses } from './support.js'

/** @typedef {{ name: string, hash?: string, bytes: Uint8Array, extractable: boolean, usages: string[] }} Secret */

const HASHES = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512']
const ALL_USAGES = ['encrypt', 'decrypt', 'sign', 'verify', 'deriveKey', 'deriveBits', 'wrapKey', 'unwrapKey']
/** @type {Record<string, string[]>} */
const USAGES = {
  'HMAC': ['sign', 'verify'],
  'AES-GCM': ['encrypt', 'decrypt', 'wrapKey', 'unwrapKey'],
  'PBKDF2': ['deriveKey', 'deriveBits'],
  'HKDF': ['deriveKey', 'deriveBits'],
}

/** @type {(key: unknown) => Secret} */
export let secretOf

export class CryptoKey {
  #secret
  #algorithm
  #usages

  /**
   * @param {unknown} key
   * @param {Secret} secret
   */
  constructor(key, secret) {
    checkHostOnly(key)
    const { name, hash, bytes, usages } = secret
    const length = bytes.length * 8
    this.#secret = secret
    this.#usages = filter(usages, () => true)
    if (hash) this.#algorithm = { name, hash: { name: hash }, length }
    else this.#algorithm = name === 'AES-GCM' ? { name, length } : { name }
  }

  get type() { return 'secret' }
  get extractable() { return this.#secret.extractable }
  get algorithm() { return this.#algorithm }
  get usages() { return this.#usages }

  static {
    secretOf = key => {
      if (!isObject(key) || !(#secret in key)) throw invalidType('the key must be a CryptoKey that this plugin has made')
      return key.#secret
    }
  }
}

/** @type {(algorithm: any, bytes: Uint8Array, extractable: unknown, given: any) => CryptoKey} */
export function keyOf(algorithm, bytes, extractable, given) {
  const name = nameOf(algorithm, ['HMAC', 'AES-GCM', 'PBKDF2', 'HKDF'])
  const hash = name === 'HMAC' ? hashOf(required(algorithm, 'hash')) : undefined
  if (!isObject(given)) throw invalidType("a key's usages must be a list")
  const wanted = ArrayIsArray(given) ? given : [.../** @type {any} */ (given)]
  if (filter(wanted, usage => !includes(ALL_USAGES, usage)).length > 0) throw new TypeError('there is no such usage of a key')
  if (wanted.length === 0 || filter(wanted, usage => !includes(USAGES[name], usage)).length > 0) {
    throw new DOMException(`the usages of this ${name} key are missing or do not suit it`, 'SyntaxError')
  }
  if (extractable && includes(USAGES[name], 'deriveKey')) throw new DOMException(`a ${name} key is not extractable`, 'SyntaxError')
  if (name === 'HMAC' && bytes.length === 0) throw new DOMException('an HMAC key cannot be empty', 'DataError')
  if (name === 'AES-GCM' && !includes([16, 24, 32], bytes.length)) {
    throw new DOMException(`an AES key has 16, 24 or 32 bytes, not ${bytes.length}`, 'DataError')
  }
  const usages = filter(ALL_USAGES, usage => includes(wanted, usage))
  return new CryptoKey(HOST_ONLY, { name, hash, bytes, extractable: !!extractable, usages })
}

/** @type {(key: unknown, name: string, usage: string) => Secret} */
export function secretFor(key, name, usage) {
  const secret = secretOf(key)
  if (secret.name !== name || !includes(secret.usages, usage)) {
    throw new DOMException(`this key is not for ${usage} with ${name}`, 'InvalidAccessError')
  }
  return secret
}

/** @type {(algorithm: any, supported: string[]) => string} */
export function nameOf(algorithm, supported) {
  const name = upperCase(isObject(algorithm) ? required(algorithm, 'name') : algorithm)
  if (includes(supported, name)) return name
  let choices = supported[0]
  for (let index = 1; index < supported.length; index++) choices += `, ${supported[index]}`
  throw new DOMException(`the algorithm ${name} is not supported for this here, only ${choices}`, 'NotSupportedError')
}

/** @type {(algorithm: unknown) => string} */
export const hashOf = algorithm => nameOf(algorithm, HASHES)

/** @type {(algorithm: any, member: string) => any} */
export function required(algorithm, member) {
  const value = isObject(algorithm) ? algorithm[member] : undefined
  if (value === undefined) throw codedError(`the algorithm needs its ${member}`, 'ERR_MISSING_OPTION')
  return value
}

tagClasses(CryptoKey)
