// `URL` and `URLSearchParams`.

import {
  ArrayPrototypeSort, ObjectKeys, ReflectApply, ReflectDefineProperty, SymbolIterator, SymbolToStringTag, TypeError,
} from 'host:intrinsics'
import { change, decodeQuery, encodeQueryPart, parse, wellFormed } from './url.rs'

/** @typedef {import('./url.rs').Parts} Parts */

const PARTS = ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash']

/** @type {(params: URLSearchParams, search: string, onChange: () => void) => void} */
let attach

/** @type {(init: any) => string[][]} */
function readPairs(init) {
  if (typeof init !== 'object' || init === null) return decodeQuery(init)
  /** @type {string[][]} */
  const pairs = []
  if (init[SymbolIterator] === undefined) {
    const names = ObjectKeys(init)
    for (let index = 0; index < names.length; index++) pairs[index] = [wellFormed(names[index]), wellFormed(init[names[index]])]
    return pairs
  }
  for (const entry of init) {
    const pair = [...entry]
    if (pair.length !== 2) throw new TypeError('each query pair must have a name and a value')
    pairs[pairs.length] = [wellFormed(pair[0]), wellFormed(pair[1])]
  }
  return pairs
}

export class URLSearchParams {
  /** @type {string[][]} */
  #pairs
  #onChange = () => {}

  /** @param {any} init */
  constructor(init = '') { this.#pairs = readPairs(init) }

  get size() { return this.#pairs.length }
  get [SymbolToStringTag]() { return 'URLSearchParams' }

  /** @param {unknown} name */
  get(name) { return this.#pairs[this.#indexOf(name, undefined, 0)]?.[1] ?? null }
  /** @type {(name: unknown, value?: unknown) => boolean} */
  has(name, value) { return this.#indexOf(name, value, 0) >= 0 }

  /** @param {unknown} name */
  getAll(name) {
    /** @type {string[]} */
    const values = []
    for (let index = -1; (index = this.#indexOf(name, undefined, index + 1)) >= 0;) values[values.length] = this.#pairs[index][1]
    return values
  }

  /** @type {(name: unknown, value: unknown) => void} */
  append(name, value) {
    this.#pairs[this.#pairs.length] = [wellFormed(name), wellFormed(value)]
    this.#onChange()
  }

  /** @type {(name: unknown, value?: unknown) => void} */
  delete(name, value) { this.#deleteFrom(0, name, value) }

  /** @type {(name: unknown, value: unknown) => void} */
  set(name, value) {
    const first = this.#indexOf(name, undefined, 0)
    if (first < 0) return this.append(name, value)
    this.#pairs[first][1] = wellFormed(value)
    this.#deleteFrom(first + 1, name, undefined)
  }

  sort() {
    /** @type {(left: string[], right: string[]) => number} */
    const byName = (left, right) => left[0] === right[0] ? 0 : left[0] < right[0] ? -1 : 1
    ReflectApply(ArrayPrototypeSort, this.#pairs, [byName])
    this.#onChange()
  }

  /** @type {(visit: (value: string, name: string, params: URLSearchParams) => void, self?: unknown) => void} */
  forEach(visit, self) { for (const pair of this.entries()) ReflectApply(visit, self, [pair[1], pair[0], this]) }
  * entries() { for (let index = 0; index < this.#pairs.length; index++) yield [this.#pairs[index][0], this.#pairs[index][1]] }
  * keys() { for (const pair of this.entries()) yield pair[0] }
  * values() { for (const pair of this.entries()) yield pair[1] }
  [SymbolIterator]() { return this.entries() }

  toString() {
    let query = ''
    for (const pair of this.entries()) query += `${query && '&'}${encodeQueryPart(pair[0])}=${encodeQueryPart(pair[1])}`
    return query
  }

  /** @type {(name: unknown, value: unknown, from: number) => number} Without a value, any will do. */
  #indexOf(name, value, from) {
    const wantedName = wellFormed(name)
    const wantedValue = value === undefined ? value : wellFormed(value)
    for (let index = from; index < this.#pairs.length; index++) {
      const pair = this.#pairs[index]
      if (pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue)) return index
    }
    return -1
  }

  /** @type {(from: number, name: unknown, value: unknown) => void} */
  #deleteFrom(from, name, value) {
    let kept = from
    let match = this.#indexOf(name, value, from)
    for (let index = from; index < this.#pairs.length; index++) {
      if (index === match) match = this.#indexOf(name, value, index + 1)
      else this.#pairs[kept++] = this.#pairs[index]
    }
    this.#pairs.length = kept
    this.#onChange()
  }

  static {
    attach = (params, search, onChange) => {
      params.#pairs = decodeQuery(search)
      params.#onChange = onChange
    }
  }
}

export class URL {
  /** @type {Parts} */
  #parsed = {}
  #params = new URLSearchParams()
  /** The query is written back only when it is read, so that appending many parameters takes linear time. */
  #paramsChanged = false

  /**
   * @param {unknown} input
   * @param {unknown} [base]
   */
  constructor(input, base) { this.#parse(input, base) }

  /** @type {(input: unknown, base?: unknown) => boolean} */
  static canParse(input, base) { return parse(input, base) !== undefined }
  /** @type {(input: unknown, base?: unknown) => URL | null} */
  static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null }

  get href() { return this.#parts.href }
  set href(input) { this.#parse(input) }
  get origin() { return this.#parts.origin }
  get searchParams() { return this.#params }
  get [SymbolToStringTag]() { return 'URL' }
  toString() { return this.href }
  toJSON() { return this.href }

  get #parts() {
    if (this.#paramsChanged) this.#parsed = change(this.#parsed.href, 'search', this.#params)
    this.#paramsChanged = false
    return this.#parsed
  }

  set #parts(parts) {
    this.#parsed = parts
    this.#paramsChanged = false
    attach(this.#params, parts.search, () => { this.#paramsChanged = true })
  }

  /** @type {(input: unknown, base?: unknown) => void} */
  #parse(input, base) {
    const parts = parse(input, base)
    if (!parts) {
      const error = new TypeError(`Invalid URL: ${input}`)
      ReflectDefineProperty(error, 'code', { value: 'ERR_INVALID_URL', enumerable: true, writable: true, configurable: true })
      throw error
    }
    this.#parts = parts
  }

  static {
    for (let index = 0; index < PARTS.length; index++) {
      const part = PARTS[index]
      ReflectDefineProperty(this.prototype, part, {
        configurable: true,
        /** @this {URL} */
        get() { return this.#parts[part] },
        /** @this {URL} */
        set(value) { this.#parts = change(this.href, part, value) },
      })
    }
  }
}
