// `Headers`.

import { ArrayIsArray, ArrayPrototypeSort, ObjectKeys, ReflectApply, SymbolIterator, TypeError } from 'host:intrinsics'
import { headerName, headerValue } from './http.rs'
import { filter, isObject, tagClasses } from './support.js'

/** @type {(headers: Headers) => string[][]} Sorted, and joined by name except for cookies. */
export let pairsOf
/** @type {(pairs: string[][]) => Headers} Headers that came from a server, which cannot be changed. */
export let receivedHeaders
/** @type {(headers: Headers) => Headers} */
export let copyHeaders

export class Headers {
  /** @type {Record<string, string[]>} */
  #values = /** @type {any} */ ({ __proto__: null })
  /** @type {string[][] | undefined} */
  #pairs
  #isImmutable = false

  /** @param {any} [init] */
  constructor(init) {
    if (init === undefined || init === null) return
    if (!isObject(init)) throw new TypeError('headers must be an object or a list of pairs')
    if (ArrayIsArray(init)) {
      for (let index = 0; index < init.length; index++) this.#appendPair(init[index])
    } else if (SymbolIterator in init) {
      for (const pair of /** @type {any} */ (init)) this.#appendPair(pair)
    } else {
      const names = ObjectKeys(init)
      for (let index = 0; index < names.length; index++) this.#append(names[index], init[names[index]])
    }
  }

  /** @param {unknown} name */
  get(name) { return this.#joined(headerName(name)) }
  /** @param {unknown} name */
  has(name) { return headerName(name) in this.#values }
  getSetCookie() { return filter(this.#values['set-cookie'] ?? [], () => true) }

  /** @type {(name: unknown, value: unknown) => void} */
  append(name, value) {
    if (arguments.length < 2) throw new TypeError('a header needs a name and a value')
    this.#append(name, value)
  }

  /** @type {(name: unknown, value: unknown) => void} */
  set(name, value) {
    if (arguments.length < 2) throw new TypeError('a header needs a name and a value')
    const key = headerName(name)
    const text = headerValue(value, key)
    this.#changing[key] = [text]
  }

  /** @param {unknown} name */
  delete(name) {
    const key = headerName(name)
    delete this.#changing[key]
  }

  /** @type {(visit: Function, self?: unknown) => void} */
  forEach(visit, self) { for (const pair of this.entries()) ReflectApply(visit, self, [pair[1], pair[0], this]) }
  * entries() { for (let index = 0; index < pairsOf(this).length; index++) yield filter(pairsOf(this)[index], () => true) }
  * keys() { for (const pair of this.entries()) yield pair[0] }
  * values() { for (const pair of this.entries()) yield pair[1] }
  [SymbolIterator]() { return this.entries() }

  get #changing() {
    if (this.#isImmutable) throw new TypeError('these headers are immutable')
    this.#pairs = undefined
    return this.#values
  }

  /** @param {any} given */
  #appendPair(given) {
    const pair = isObject(given) && !ArrayIsArray(given) ? [.../** @type {any} */ (given)] : given
    if (!isObject(pair) || pair.length !== 2) throw new TypeError('each header must be a pair of a name and a value')
    this.#append(pair[0], pair[1])
  }

  /** @type {(name: unknown, value: unknown) => void} */
  #append(name, value) {
    const key = headerName(name)
    const text = headerValue(value, key)
    const values = this.#changing[key] ??= []
    values[values.length] = text
  }

  /** @param {string} key */
  #joined(key) {
    const values = this.#values[key]
    if (!values) return null
    let joined = values[0]
    for (let index = 1; index < values.length; index++) joined += `${key === 'cookie' ? ';' : ','} ${values[index]}`
    return joined
  }

  static {
    pairsOf = headers => {
      if (headers.#pairs) return headers.#pairs
      /** @type {string[][]} */
      const pairs = []
      const keys = ReflectApply(ArrayPrototypeSort, ObjectKeys(headers.#values), [])
      for (let index = 0; index < keys.length; index++) {
        const key = keys[index]
        const values = key === 'set-cookie' ? headers.#values[key] : [headers.#joined(key) ?? '']
        for (let place = 0; place < values.length; place++) pairs[pairs.length] = [key, values[place]]
      }
      headers.#pairs = pairs
      return pairs
    }
    receivedHeaders = pairs => {
      const headers = new Headers(pairs)
      headers.#isImmutable = true
      return headers
    }
    copyHeaders = headers => headers.#isImmutable ? receivedHeaders(pairsOf(headers)) : new Headers(pairsOf(headers))
  }
}

tagClasses(Headers)
