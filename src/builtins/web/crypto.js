// The `crypto` global. Its `subtle` is loaded when it is first read.

import { getRandomValues, loadSubtle, randomUUID } from './crypto.rs'
import { HOST_ONLY, checkHostOnly, tagClasses } from './support.js'

export class Crypto {
  /** @param {unknown} key */
  constructor(key) { checkHostOnly(key) }

  get subtle() { return loadSubtle() }
  randomUUID() { return randomUUID() }
  /** @param {unknown} array */
  getRandomValues(array) { return getRandomValues(array) }
}

tagClasses(Crypto)

export const crypto = new Crypto(HOST_ONLY)
