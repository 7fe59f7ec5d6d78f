// `Request`.

import { ObjectKeys, TypeError } from 'host:intrinsics'
import { AbortController } from './abort.js'
import { Message, bodyOf, partsOf } from './body.js'
import { Headers, copyHeaders } from './headers.js'
import { methodName } from './http.rs'
import { codedError, includes, isObject, tagClasses, tagOf } from './support.js'
import { parse } from './url.rs'

/** @type {Record<string, string[]>} The default comes first. Only `redirect` means anything outside a browser. */
const CHOICES = {
  redirect: ['follow', 'manual', 'error'],
  mode: ['cors', 'same-origin', 'no-cors'],
  credentials: ['same-origin', 'omit', 'include'],
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
}
const CHOICE_NAMES = ObjectKeys(CHOICES)

/** @type {(request: Request) => any} The signal that it was given, if any. */
export let givenSignal

export class Request extends Message {
  /** @type {Record<string, any>} */
  #fields
  /** @type {any} */
  #signal

  /**
   * @param {any} input
   * @param {any} [init]
   */
  constructor(input, init) {
    if (init !== undefined && init !== null && !isObject(init)) throw new TypeError("a request's options must be an object")
    const base = tagOf(input) === 'Request' ? input : undefined
    const fields = readFields(base ?? { url: checkedUrl(input) }, init ?? {})
    const headers = new Headers(init?.headers ?? base?.headers)
    const signal = init?.signal === undefined ? base && (#signal in base ? base.#signal : base.signal) : init.signal
    if (signal !== undefined && signal !== null && !(isObject(signal) && 'aborted' in signal)) {
      throw new TypeError('signal must be an AbortSignal')
    }
    const isOwn = base && #fields in base
    const inherited = isOwn ? partsOf(base).body : base?.body
    const given = init?.body ?? null
    if ((given !== null || inherited) && (fields.method === 'GET' || fields.method === 'HEAD')) {
      throw new TypeError(`a ${fields.method} request cannot have a body`)
    }
    let body = null
    if (given !== null) {
      body = bodyOf(given, headers)
      if (!body.bytes && init.duplex !== 'half') throw new TypeError("a body that streams needs the option duplex: 'half'")
    } else if (inherited) {
      body = isOwn ? inherited.take() : bodyOf(inherited, headers)
    }
    super(headers, body)
    this.#fields = fields
    this.#signal = signal ?? undefined
  }

  get url() { return this.#fields.url }
  get method() { return this.#fields.method }
  get redirect() { return this.#fields.redirect }
  get mode() { return this.#fields.mode }
  get credentials() { return this.#fields.credentials }
  get cache() { return this.#fields.cache }
  get integrity() { return this.#fields.integrity }
  get keepalive() { return this.#fields.keepalive }
  get referrer() { return this.#fields.referrer }
  get referrerPolicy() { return this.#fields.referrerPolicy }
  get destination() { return '' }
  get duplex() { return 'half' }
  get signal() { return this.#signal ??= new AbortController().signal }

  clone() {
    const { headers, body } = partsOf(this)
    const copy = new Request(this.#fields.url, { ...this.#fields, signal: this.#signal })
    partsOf(copy).body = body?.clone() ?? null
    partsOf(copy).headers = copyHeaders(headers)
    return copy
  }

  static {
    givenSignal = request => request.#signal
  }
}

/** @param {unknown} input */
function checkedUrl(input) {
  const parts = parse(input)
  if (!parts) throw codedError(`Failed to parse URL from ${input}`, 'WEB_INVALID_URL')
  if (parts.username || parts.password) throw codedError('a URL may not hold a user name or a password', 'WEB_BLOCKED_URL')
  return parts.href
}

/** @type {(base: any, init: any) => Record<string, any>} */
function readFields(base, init) {
  /** @type {Record<string, any>} */
  const fields = {
    url: base.url,
    method: methodName(init.method ?? base.method ?? 'GET'),
    integrity: `${init.integrity ?? base.integrity ?? ''}`,
    keepalive: !!(init.keepalive ?? base.keepalive),
    referrer: `${init.referrer ?? base.referrer ?? 'about:client'}`,
    referrerPolicy: `${init.referrerPolicy ?? base.referrerPolicy ?? ''}`,
  }
  for (let index = 0; index < CHOICE_NAMES.length; index++) {
    const name = CHOICE_NAMES[index]
    fields[name] = `${init[name] ?? base[name] ?? CHOICES[name][0]}`
    if (!includes(CHOICES[name], fields[name])) throw new TypeError(`${name} cannot be ${fields[name]}`)
  }
  return fields
}

tagClasses(Request)
