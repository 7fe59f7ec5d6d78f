// `MessageChannel`, within one plugin. Libraries use it to go on in a later turn.

import { ReflectDefineProperty, TypeError } from 'host:intrinsics'
import { MessageEvent } from './event-kinds.js'
import { EventTarget } from './events.js'
import { tagClasses } from './support.js'

const FROM_CHANNEL = {}

/** @type {() => MessagePort[]} */
let makePair

export class MessagePort extends EventTarget {
  /** @type {MessagePort | undefined} */
  #other
  /** @type {unknown[] | undefined} What has arrived, until the port is started. */
  #held = []
  /** @type {Function | null} */
  #onmessage = null

  static {
    makePair = () => {
      const [one, two] = [new MessagePort(FROM_CHANNEL), new MessagePort(FROM_CHANNEL)]
      one.#other = two
      two.#other = one
      return [one, two]
    }
  }

  /** @param {unknown} maker */
  constructor(maker) {
    if (maker !== FROM_CHANNEL) throw new TypeError('only a MessageChannel makes a MessagePort')
    super()
    this.addEventListener('message', (/** @type {unknown} */ event) => this.#onmessage?.(event))
  }

  get onmessage() { return this.#onmessage }
  set onmessage(handler) {
    this.#onmessage = typeof handler === 'function' ? handler : null
    this.start()
  }

  /** @param {unknown} message */
  postMessage(message) {
    const copy = structuredClone(message)
    if (this.#other) this.#other.#receive(copy)
  }

  start() {
    const held = this.#held ?? []
    this.#held = undefined
    for (const data of held) this.#receive(data)
  }

  close() {
    if (this.#other) this.#other.#other = undefined
    this.#other = undefined
  }

  /** @param {unknown} data */
  #receive(data) {
    if (this.#held) this.#held.push(data)
    else setTimeout(() => this.dispatchEvent(new MessageEvent('message', { data })))
  }
}

export class MessageChannel {
  constructor() {
    makePair().forEach((value, index) => ReflectDefineProperty(this, `port${index + 1}`, { value, enumerable: true }))
  }
}

tagClasses(MessageChannel, MessagePort)
