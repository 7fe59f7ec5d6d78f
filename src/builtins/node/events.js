// `node:events`.

import { Error, Object, Promise, Reflect, String, Symbol } from 'host:intrinsics'
import { abortError, checkSignal, coded, needFunction, onAbort, outOfRange, wrongType } from './errors.js'
import { complete } from './missing.js'

const errorMonitor = Symbol('events.errorMonitor')
const captureRejectionSymbol = Symbol.for('nodejs.rejection')
const CAPTURES = Symbol('captures rejections')

export const EventEmitter = /** @type {OldStyleClass} */ (/** @type {Unchecked} */ (function EventEmitter(options) {
  if (!Object.hasOwn(this, '_events')) this._events = Object.create(null)
  if (options?.captureRejections ?? events.captureRejections) this[CAPTURES] = true
}))

/** @type {Methods} */
const methods = {
  on(name, listener) { return add(this, name, listener, 'push') },
  prependListener(name, listener) { return add(this, name, listener, 'unshift') },
  once(name, listener) { return this.on(name, forOneEvent(this, name, listener)) },
  prependOnceListener(name, listener) { return this.prependListener(name, forOneEvent(this, name, listener)) },
  rawListeners(name) { return [...listOf(this, name)] },
  listeners(name) { return listOf(this, name).map(original) },
  eventNames() { return Reflect.ownKeys(this._events ?? {}) },
  getMaxListeners() { return this._maxListeners ?? events.defaultMaxListeners },

  emit(name, ...args) {
    if (name === 'error') {
      if (listOf(this, errorMonitor).length > 0) this.emit(errorMonitor, ...args)
      if (listOf(this, name).length === 0) throw unheard(args[0])
    }
    const listeners = listOf(this, name).slice()
    for (const listener of listeners) {
      const result = Reflect.apply(listener, this, args)
      if (this[CAPTURES] && name !== 'error' && typeof result?.then === 'function') {
        result.then(undefined, (/** @type {unknown} */ error) =>
          this[captureRejectionSymbol] ? this[captureRejectionSymbol](error, name, ...args) : this.emit('error', error))
      }
    }
    return listeners.length > 0
  },

  removeListener(name, listener) {
    needFunction(listener, 'the listener')
    const list = listOf(this, name)
    const index = list.findLastIndex(known => known === listener || known.listener === listener)
    if (index < 0) return this
    list.splice(index, 1)
    if (list.length === 0) delete this._events[name]
    if (this._events.removeListener) this.emit('removeListener', name, original(listener))
    return this
  },

  removeAllListeners(...names) {
    const all = () => [...Reflect.ownKeys(this._events ?? {}).filter(name => name !== 'removeListener'), 'removeListener']
    for (const name of names.length > 0 ? names.slice(0, 1) : all()) {
      for (const listener of listOf(this, name).toReversed()) this.removeListener(name, listener)
    }
    return this
  },

  listenerCount(name, listener) {
    const list = listOf(this, name)
    return listener ? list.filter(known => known === listener || known.listener === listener).length : list.length
  },

  setMaxListeners(count) {
    if (typeof count !== 'number') throw wrongType('the count', 'a number', count)
    if (!(count >= 0)) throw outOfRange('the count', 'at least 0', count)
    this._maxListeners = count
    return this
  },
}
Object.assign(EventEmitter.prototype, methods, { addListener: methods.on, off: methods.removeListener })

/** @type {(emitter: any, name: string | symbol) => any[]} */
const listOf = (emitter, name) => emitter._events?.[name] ?? []

/** @type {Unchecked} */
const original = listener => listener.listener ?? listener

/** @type {(emitter: any, name: string | symbol, listener: unknown, end: 'push' | 'unshift') => unknown} */
function add(emitter, name, listener, end) {
  needFunction(listener, 'the listener')
  // A subclass may never have called the constructor.
  emitter._events ??= Object.create(null)
  if (emitter._events.newListener) emitter.emit('newListener', name, original(listener))
  emitter._events[name] ??= []
  emitter._events[name][end](listener)
  return emitter
}

/** @type {Unchecked} */
function forOneEvent(emitter, name, listener) {
  let hasFired = false
  /** @type {Unchecked} */
  const wrapper = (...args) => {
    if (hasFired) return undefined
    hasFired = true
    emitter.removeListener(name, wrapper)
    return Reflect.apply(listener, emitter, args)
  }
  return Object.assign(wrapper, { listener: needFunction(listener, 'the listener') })
}

/** @param {any} error */
function unheard(error) {
  if (error instanceof Error) return error
  const shown = typeof error === 'object' ? error?.message ?? 'an object' : String(error)
  return Object.assign(coded(Error, 'ERR_UNHANDLED_ERROR', `nothing listens for the error event (${shown})`), { context: error })
}

/**
 * Listens to an emitter or an `EventTarget`, and gives the function that stops.
 * @type {(source: any, name: string | symbol, listener: Unchecked) => () => void}
 */
export function listen(source, name, listener) {
  if (typeof source?.on === 'function') {
    source.on(name, listener)
    return () => source.removeListener(name, listener)
  }
  if (typeof source?.addEventListener !== 'function') throw wrongType('the emitter', 'an EventEmitter or an EventTarget', source)
  source.addEventListener(name, listener)
  return () => source.removeEventListener(name, listener)
}

/**
 * Listens for `name`, and for what ends the wait for it.
 * @type {(source: any, name: string, signal: AbortSignal | undefined, hear: (args: unknown[]) => void, fail: (error: unknown) => void) => (() => void)[]}
 */
function follow(source, name, signal, hear, fail) {
  checkSignal(signal)
  const stops = [listen(source, name, (...args) => hear(args)), onAbort(signal, () => fail(abortError(signal)))]
  if (name !== 'error' && typeof source.on === 'function') stops.push(listen(source, 'error', fail))
  return stops
}

/** @type {Methods} */
const statics = {
  once: (source, name, { signal } = {}) => new Promise((resolve, reject) => {
    /** @type {(settle: Unchecked) => Unchecked} */
    const ending = settle => outcome => {
      stops.forEach(stop => stop())
      settle(outcome)
    }
    const stops = follow(source, name, signal, ending(resolve), ending(reject))
  }),

  on(source, name, { signal, close = [] } = {}) {
    /** @type {unknown[][]} */
    let heard = []
    /** @type {{ error?: unknown } | undefined} */
    let ending
    let wake = () => {}
    const end = (/** @type {{ error?: unknown }} */ how) => {
      ending ??= how
      stops.forEach(stop => stop())
      wake()
    }
    const stops = follow(source, name, signal, args => { heard.push(args); wake() }, error => end({ error }))
    for (const last of close) stops.push(listen(source, last, () => end({})))
    const iterator = (async function* () {
      while (heard.length > 0 || !ending) {
        if (heard.length === 0) await new Promise(resolve => { wake = () => resolve(undefined) })
        const batch = heard
        heard = []
        yield* batch
      }
      if ('error' in ending) throw ending.error
    })()
    const finish = iterator.return.bind(iterator)
    return Object.assign(iterator, { return: () => { end({}); return finish() } })
  },

  addAbortListener: (signal, listener) => ({ [Symbol.dispose]: onAbort(signal, needFunction(listener, 'the listener')) }),
  getEventListeners: (emitter, name) => emitter.listeners(name),
  getMaxListeners: emitter => emitter.getMaxListeners?.() ?? events.defaultMaxListeners,
  listenerCount: (emitter, name) => emitter.listenerCount(name),

  setMaxListeners(count, ...emitters) {
    if (emitters.length === 0) events.defaultMaxListeners = count
    for (const emitter of emitters) emitter.setMaxListeners?.(count)
  },
}

/** @type {any} */
const events = complete('events', Object.assign(EventEmitter, statics, { EventEmitter, errorMonitor, captureRejectionSymbol }))
export default events
