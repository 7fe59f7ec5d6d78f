// `URL` and `URLSearchParams`.

/**
 * @typedef {Record<string, string>} Parts
 * @typedef {object} Natives
 * @property {(input: unknown, base?: unknown) => Parts | undefined} parse
 * @property {(href: string, part: string, text: unknown) => Parts} change
 * @property {(query: string) => string[][]} decodeQuery
 * @property {(part: string) => string} encodeQueryPart
 */

/** @param {unknown} value */
const text = value => `${value}`.toWellFormed()

export default (/** @type {Natives} */ host) => {
  /** @type {(params: URLSearchParams, search: string, onChange: () => void) => void} */
  let attach

  class URLSearchParams {
    /** @type {string[][]} */
    #pairs
    #onChange = () => {}

    /** @param {any} init */
    constructor(init = '') {
      if (typeof init !== 'object' || init === null) {
        this.#pairs = host.decodeQuery(text(init).replace(/^\?/, ''))
        return
      }
      this.#pairs = Array.from(Symbol.iterator in init ? init : Object.entries(init), pair => Array.from(pair, text))
      if (this.#pairs.some(pair => pair.length !== 2)) throw new TypeError('each query pair must have a name and a value')
    }

    get size() { return this.#pairs.length }
    get [Symbol.toStringTag]() { return 'URLSearchParams' }

    /** @type {(name: unknown, value: unknown) => (pair: string[]) => boolean} */
    #matching = (name, value) => pair => pair[0] === text(name) && (value === undefined || pair[1] === text(value))

    /** @param {unknown} name */
    get(name) { return this.#pairs.find(this.#matching(name, undefined))?.[1] ?? null }
    /** @param {unknown} name */
    getAll(name) { return this.#pairs.filter(this.#matching(name, undefined)).map(pair => pair[1]) }
    /** @type {(name: unknown, value?: unknown) => boolean} */
    has(name, value) { return this.#pairs.some(this.#matching(name, value)) }

    /** @type {(name: unknown, value: unknown) => void} */
    append(name, value) {
      this.#pairs.push([text(name), text(value)])
      this.#onChange()
    }

    /** @type {(name: unknown, value?: unknown) => void} */
    delete(name, value) {
      const matches = this.#matching(name, value)
      this.#pairs = this.#pairs.filter(pair => !matches(pair))
      this.#onChange()
    }

    /** @type {(name: unknown, value: unknown) => void} */
    set(name, value) {
      const matches = this.#matching(name, undefined)
      const first = this.#pairs.find(matches)
      if (!first) return this.append(name, value)
      first[1] = text(value)
      this.#pairs = this.#pairs.filter(pair => pair === first || !matches(pair))
      this.#onChange()
    }

    sort() {
      this.#pairs.sort(([left], [right]) => Number(left > right) - Number(left < right))
      this.#onChange()
    }

    /** @type {(visit: (value: string, name: string, params: URLSearchParams) => void, self?: unknown) => void} */
    forEach(visit, self) { for (const [name, value] of this) visit.call(self, value, name, this) }
    * entries() { for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]] }
    * keys() { for (const [name] of this) yield name }
    * values() { for (const [, value] of this) yield value }
    [Symbol.iterator]() { return this.entries() }
    toString() { return this.#pairs.map(pair => pair.map(host.encodeQueryPart).join('=')).join('&') }

    static {
      attach = (params, search, onChange) => {
        params.#pairs = host.decodeQuery(search.slice(1))
        params.#onChange = onChange
      }
    }
  }

  class URL {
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
    static canParse(input, base) { return host.parse(input, base) !== undefined }
    /** @type {(input: unknown, base?: unknown) => URL | null} */
    static parse(input, base) { return URL.canParse(input, base) ? new URL(input, base) : null }

    get href() { return this.#parts.href }
    set href(input) { this.#parse(input) }
    get origin() { return this.#parts.origin }
    get searchParams() { return this.#params }
    get [Symbol.toStringTag]() { return 'URL' }
    toString() { return this.href }
    toJSON() { return this.href }

    get #parts() {
      if (this.#paramsChanged) this.#parsed = host.change(this.#parsed.href, 'search', this.#params)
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
      const parts = host.parse(input, base)
      if (!parts) throw Object.assign(new TypeError(`Invalid URL: ${input}`), { code: 'ERR_INVALID_URL' })
      this.#parts = parts
    }

    static {
      for (const part of ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash']) {
        Object.defineProperty(this.prototype, part, {
          configurable: true,
          /** @this {URL} */
          get() { return this.#parts[part] },
          /** @this {URL} */
          set(value) { this.#parts = host.change(this.href, part, value) },
        })
      }
    }
  }

  return { URL, URLSearchParams }
}
