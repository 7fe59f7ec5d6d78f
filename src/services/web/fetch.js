// `fetch` and `Headers`, as far as plugins use them.

/**
 * @typedef {Iterable<readonly string[]> | Record<string, string>} HeadersInit
 * @typedef {{ url: string, redirected: boolean, status: number, statusText: string, headers: string[][], body: Promise<Uint8Array> }} Head
 * @typedef {{ method?: string, headers?: HeadersInit, body?: unknown, redirect?: string, signal?: AbortSignal }} Init
 */

/** @param {unknown} name */
function headerName(name) {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(String(name))) throw new TypeError(`${JSON.stringify(name)} is not a header's name`)
  return String(name).toLowerCase()
}

class Headers {
  /** @type {Map<string, string>} */
  #values = new Map()

  /** @param {HeadersInit} [init] */
  constructor(init) {
    for (const [name, value] of init && Symbol.iterator in init ? init : Object.entries(init ?? {})) this.append(name, value)
  }

  /** @param {string} name */
  get(name) { return this.#values.get(headerName(name)) ?? null }
  /** @param {string} name */
  has(name) { return this.#values.has(headerName(name)) }
  /** @param {string} name */
  delete(name) { this.#values.delete(headerName(name)) }

  /** @type {(name: string, value: string) => void} */
  set(name, value) {
    const trimmed = String(value).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '')
    if (/[\0\n\r]/.test(trimmed)) throw new TypeError(`the value of the header ${name} has a line break or a NUL`)
    this.#values.set(headerName(name), trimmed)
  }

  /** @type {(name: string, value: string) => void} */
  append(name, value) { this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value) }

  /** @param {(value: string, name: string, headers: Headers) => void} visit */
  forEach(visit) { for (const [name, value] of this) visit(value, name, this) }

  entries() { return [...this.#values].sort(([left], [right]) => left < right ? -1 : 1).values() }
  keys() { return this.entries().map(([name]) => name) }
  values() { return this.entries().map(([, value]) => value) }
  [Symbol.iterator]() { return this.entries() }
}

class Response {
  /** @type {Promise<Uint8Array> | undefined} */
  #body

  /** @param {Head} head */
  constructor({ body, headers, ...rest }) {
    Object.assign(this, rest, { ok: rest.status >= 200 && rest.status < 300, headers: new Headers(headers) })
    this.#body = body
  }

  get bodyUsed() { return this.#body === undefined }

  async bytes() {
    const body = this.#body
    if (!body) throw new TypeError('the body has been read already')
    this.#body = undefined
    return body
  }

  async arrayBuffer() { return (await this.bytes()).buffer }
  async text() { return new TextDecoder().decode(await this.bytes()) }
  async json() { return JSON.parse(await this.text()) }
}

/** @type {(body: unknown) => [Uint8Array, string?]} The bytes, and their type. */
function encode(body) {
  if (body instanceof ArrayBuffer) return [new Uint8Array(body)]
  if (ArrayBuffer.isView(body)) return [new Uint8Array(body.buffer, body.byteOffset, body.byteLength)]
  const type = body instanceof URLSearchParams ? 'application/x-www-form-urlencoded' : 'text/plain'
  return [new TextEncoder().encode(String(body)), `${type};charset=UTF-8`]
}

export default (/** @type {(...request: unknown[]) => Promise<Head>} */ send) => ({
  Headers,

  /** @type {(url: unknown, init?: Init) => Promise<Response>} */
  async fetch(url, init) {
    const given = String(init?.method ?? 'GET'), headers = new Headers(init?.headers)
    const method = /^(get|head|post|put|delete|options)$/i.test(given) ? given.toUpperCase() : given
    const [body, type] = init?.body === undefined || init.body === null ? [] : encode(init.body)
    if (body && (method === 'GET' || method === 'HEAD')) throw new TypeError(`a ${method} request cannot have a body`)
    if (type && !headers.has('content-type')) headers.set('content-type', type)
    return new Response(await send(url, method, [...headers], body, init?.redirect ?? 'follow', init?.signal))
  },
})
