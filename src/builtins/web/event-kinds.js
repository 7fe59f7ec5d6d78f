// The events that carry something.

import { Event } from './events.js'
import { codedError, tagClasses } from './support.js'

export class CustomEvent extends Event {
  #detail

  /**
   * @param {unknown} type
   * @param {any} [init]
   */
  constructor(type, init) {
    if (arguments.length === 0) throw codedError('an event needs a type', 'ERR_MISSING_ARGS')
    super(type, init)
    this.#detail = init?.detail ?? null
  }

  get detail() { return this.#detail }
}

export class MessageEvent extends Event {
  #data
  #origin
  #lastEventId

  /**
   * @param {unknown} type
   * @param {any} [init]
   */
  constructor(type, init) {
    super(type, init)
    this.#data = init?.data ?? null
    this.#origin = `${init?.origin ?? ''}`
    this.#lastEventId = `${init?.lastEventId ?? ''}`
  }

  get data() { return this.#data }
  get origin() { return this.#origin }
  get lastEventId() { return this.#lastEventId }
  get source() { return null }
  get ports() { return [] }
}

export class ErrorEvent extends Event {
  #fields

  /**
   * @param {unknown} type
   * @param {any} [init]
   */
  constructor(type, init) {
    super(type, init)
    const { message = '', filename = '', lineno = 0, colno = 0, error } = init ?? {}
    this.#fields = { message: `${message}`, filename: `${filename}`, lineno: lineno >>> 0, colno: colno >>> 0, error }
  }

  get message() { return this.#fields.message }
  get filename() { return this.#fields.filename }
  get lineno() { return this.#fields.lineno }
  get colno() { return this.#fields.colno }
  get error() { return this.#fields.error }
}

tagClasses(CustomEvent, MessageEvent, ErrorEvent)
