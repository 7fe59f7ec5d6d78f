// `Response`.

import { JSONStringify, RangeError, TypeError } from 'host:intrinsics'
import { Message, bodyOf, partsOf } from './body.js'
import { Headers, copyHeaders, receivedHeaders } from './headers.js'
import { statusText } from './http.rs'
import { includes, isObject, tagClasses } from './support.js'
import { parse } from './url.rs'

/** @import { Body } from './body.js' */
/** @typedef {{ status: number, statusText: string, type: string, url: string, redirected: boolean }} Fields */

/** @type {Fields} */
const BLANK = { status: 200, statusText: '', type: 'default', url: '', redirected: false }

/** @type {(fields: Fields, headers: Headers, body: Body | null) => Response} Nothing is checked. */
export let responseOf

export class Response extends Message {
  /** @type {Fields} */
  #fields

  /**
   * @param {unknown} [body]
   * @param {any} [init]
   */
  constructor(body = null, init = undefined) {
    if (init !== undefined && init !== null && !isObject(init)) throw new TypeError("a response's options must be an object")
    const status = init?.status === undefined ? 200 : init.status & 0xffff
    if (status < 200 || status > 599) throw new RangeError('status must be from 200 to 599')
    if (body !== null && includes([204, 205, 304], status)) throw new TypeError(`a response with status ${status} has no body`)
    const headers = new Headers(init?.headers)
    super(headers, body === null ? null : bodyOf(body, headers))
    this.#fields = { ...BLANK, status, statusText: statusText(init?.statusText ?? '') }
  }

  /** @type {(value: unknown, init?: any) => Response} */
  static json(value, init) {
    const text = JSONStringify(value)
    if (text === undefined) throw new TypeError('the value has no JSON form')
    const headers = new Headers(init?.headers)
    if (!headers.has('content-type')) headers.set('content-type', 'application/json')
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers })
  }

  /** @type {(url: unknown, status?: number) => Response} */
  static redirect(url, status = 302) {
    const location = parse(url)?.href
    if (!location) throw new TypeError(`Failed to parse URL from ${url}`)
    if (!includes([301, 302, 303, 307, 308], +status)) throw new RangeError(`${status} is not the status of a redirect`)
    return responseOf({ ...BLANK, status: +status }, receivedHeaders([['location', location]]), null)
  }

  static error() { return responseOf({ ...BLANK, status: 0, type: 'error' }, receivedHeaders([]), null) }

  get ok() { return this.#fields.status >= 200 && this.#fields.status < 300 }
  get status() { return this.#fields.status }
  get statusText() { return this.#fields.statusText }
  get type() { return this.#fields.type }
  get url() { return this.#fields.url }
  get redirected() { return this.#fields.redirected }

  clone() {
    const { headers, body } = partsOf(this)
    return responseOf(this.#fields, copyHeaders(headers), body?.clone() ?? null)
  }

  static {
    responseOf = (fields, headers, body) => {
      const response = new Response()
      response.#fields = fields
      partsOf(response).headers = headers
      partsOf(response).body = body
      return response
    }
  }
}

tagClasses(Response)
