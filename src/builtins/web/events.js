// `EventTarget` and `Event`. There is no tree, so an event reaches only its target.

import { Error, ReflectApply, ReflectDefineProperty, performance } from 'host:intrinsics'
import { report } from './errors.rs'
import { attempt, codedError, filter, invalidType, isObject, tagClasses, upon } from './support.js'

/** @typedef {{ callback: any, capture: boolean, once: boolean, isRemoved: boolean, release?: () => void }} Listener */
/** @typedef {{ target: EventTarget | null, isDispatching: boolean, isStopped: boolean, isTrusted: boolean }} Flight */

const PHASES = ['NONE', 'CAPTURING_PHASE', 'AT_TARGET', 'BUBBLING_PHASE']

/** @type {(event: any) => Flight | undefined} */
let flightOf
/** @type {(target: EventTarget, type: string) => void} Dispatches an event of the host's own. */
export let fire

export class Event {
  #type
  #bubbles
  #cancelable
  #composed
  #defaultPrevented = false
  #cancelBubble = false
  #timeStamp = performance.now()
  /** @type {Flight} */
  #flight = { target: null, isDispatching: false, isStopped: false, isTrusted: false }

  /**
   * @param {unknown} type
   * @param {any} [init]
   */
  constructor(type, init) {
    if (arguments.length === 0) throw codedError('an event needs a type', 'ERR_MISSING_ARGS')
    if (init !== undefined && init !== null && !isObject(init)) throw invalidType("an event's options must be an object")
    this.#type = `${type}`
    this.#bubbles = !!init?.bubbles
    this.#cancelable = !!init?.cancelable
    this.#composed = !!init?.composed
  }

  get type() { return this.#type }
  get bubbles() { return this.#bubbles }
  get cancelable() { return this.#cancelable }
  get composed() { return this.#composed }
  get defaultPrevented() { return this.#defaultPrevented }
  get returnValue() { return !this.#defaultPrevented }
  get timeStamp() { return this.#timeStamp }
  get isTrusted() { return this.#flight.isTrusted }
  get target() { return this.#flight.target }
  get srcElement() { return this.#flight.target }
  get currentTarget() { return this.#flight.isDispatching ? this.#flight.target : null }
  get eventPhase() { return this.#flight.isDispatching ? 2 : 0 }
  get cancelBubble() { return this.#cancelBubble }
  set cancelBubble(value) { this.#cancelBubble ||= !!value }

  composedPath() { return this.#flight.isDispatching ? [this.#flight.target] : [] }
  preventDefault() { this.#defaultPrevented = this.#cancelable }
  stopPropagation() { this.#cancelBubble = true }

  stopImmediatePropagation() {
    this.#cancelBubble = true
    this.#flight.isStopped = true
  }

  static {
    flightOf = event => isObject(event) && #flight in event ? event.#flight : undefined
    for (let value = 0; value < PHASES.length; value++) {
      ReflectDefineProperty(this, PHASES[value], { value, enumerable: true })
      ReflectDefineProperty(this.prototype, PHASES[value], { value, enumerable: true })
    }
  }
}

export class EventTarget {
  /** @type {Record<string, Listener[]>} Removing makes a new list, so that a dispatch keeps its own. */
  #listeners = /** @type {any} */ ({ __proto__: null })

  /** @type {(type: unknown, callback: any, options?: any) => void} */
  addEventListener(type, callback, options) {
    if (callback === null || callback === undefined) return
    if (!isObject(callback)) throw invalidType('a listener must be a function or an object')
    const name = `${type}`
    const signal = options?.signal
    if (signal?.aborted || this.#find(name, callback, options)) return
    /** @type {Listener} */
    const listener = { callback, capture: captures(options), once: !!options?.once, isRemoved: false }
    if (signal !== undefined) {
      if (typeof signal?.addEventListener !== 'function') throw invalidType('options.signal must be an AbortSignal')
      const remove = () => this.#remove(name, listener)
      signal.addEventListener('abort', remove)
      listener.release = () => signal.removeEventListener?.('abort', remove)
    }
    const listeners = this.#listeners[name] ??= []
    listeners[listeners.length] = listener
  }

  /** @type {(type: unknown, callback: any, options?: any) => void} */
  removeEventListener(type, callback, options) {
    const listener = this.#find(`${type}`, callback, options)
    if (listener) this.#remove(`${type}`, listener)
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const flight = flightOf(event)
    if (!flight) throw invalidType('dispatchEvent takes an Event')
    if (flight.isDispatching) throw codedError('the event is already being dispatched', 'ERR_EVENT_RECURSION', Error)
    this.#dispatch(event, flight)
    return !event.defaultPrevented
  }

  /** @type {(event: Event, flight: Flight) => void} */
  #dispatch(event, flight) {
    const { type } = event
    const listeners = this.#listeners[type] ?? []
    const count = listeners.length
    /** @param {unknown} error */
    const fail = error => report(type === 'abort' ? 'an abort listener failed' : `a listener for ${type} failed`, error)
    flight.target = this
    flight.isDispatching = true
    for (let index = 0; index < count && !flight.isStopped; index++) {
      const { callback, once, isRemoved } = listeners[index]
      if (isRemoved) continue
      if (once) this.#remove(type, listeners[index])
      try {
        const result = typeof callback === 'function' ? ReflectApply(callback, this, [event]) : callback.handleEvent?.(event)
        if (isObject(result)) upon(attempt(() => result, undefined), undefined, fail)
      } catch (error) {
        fail(error)
      }
    }
    flight.isDispatching = false
    flight.isStopped = false
  }

  /** @type {(type: string, callback: unknown, options: unknown) => Listener | undefined} */
  #find(type, callback, options) {
    const capture = captures(options)
    return filter(this.#listeners[type] ?? [], listener => listener.callback === callback && listener.capture === capture)[0]
  }

  /** @type {(type: string, listener: Listener) => void} */
  #remove(type, listener) {
    listener.isRemoved = true
    const left = filter(this.#listeners[type] ?? [], other => other !== listener)
    if (left.length > 0) this.#listeners[type] = left
    else delete this.#listeners[type]
    listener.release?.()
  }

  static {
    fire = (target, type) => {
      const event = new Event(type)
      const flight = /** @type {Flight} */ (flightOf(event))
      flight.isTrusted = true
      target.#dispatch(event, flight)
    }
  }
}

/** @type {(options: any) => boolean} */
const captures = options => !!(isObject(options) ? options.capture : options)

tagClasses(Event, EventTarget)
