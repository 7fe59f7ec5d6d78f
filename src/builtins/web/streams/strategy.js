// How much a stream queues: the two strategies, and the queue that obeys one.

import { RangeError } from 'host:intrinsics'
import { codedError, invalidType, isObject, tagClasses } from '../support.js'
import { Queue } from './waiting.js'

const one = () => 1
/** @type {(chunk: any) => number} */
export const byteLength = chunk => chunk.byteLength

export class CountQueuingStrategy {
  #highWaterMark

  /** @param {any} init */
  constructor(init) { this.#highWaterMark = requiredMark(init) }

  get highWaterMark() { return this.#highWaterMark }
  get size() { return one }
}

export class ByteLengthQueuingStrategy {
  #highWaterMark

  /** @param {any} init */
  constructor(init) { this.#highWaterMark = requiredMark(init) }

  get highWaterMark() { return this.#highWaterMark }
  get size() { return byteLength }
}

/** @type {(init: any) => number} */
function requiredMark(init) {
  if (!isObject(init)) throw invalidType('a strategy takes { highWaterMark }')
  if (init.highWaterMark === undefined) throw codedError('highWaterMark is required', 'ERR_MISSING_OPTION')
  return +init.highWaterMark
}

export class SizedQueue {
  /** @type {Queue<{ chunk: any, size: number }>} */
  #entries = new Queue()
  #total = 0
  #highWaterMark
  #measure

  /**
   * @param {any} strategy
   * @param {number} usualMark
   */
  constructor(strategy, usualMark) {
    this.#measure = callbackOf(strategy, 'size') ?? one
    this.#highWaterMark = strategy?.highWaterMark === undefined ? usualMark : +strategy.highWaterMark
    if (!(this.#highWaterMark >= 0)) throw codedError('highWaterMark must be 0 or more', 'ERR_INVALID_ARG_VALUE', RangeError)
  }

  get room() { return this.#highWaterMark - this.#total }
  get isEmpty() { return this.#entries.first === undefined }
  get first() { return this.#entries.first?.chunk }

  /** @param {unknown} chunk */
  push(chunk) {
    const measure = this.#measure
    const size = +measure(chunk)
    if (!(size >= 0 && size < Infinity)) throw codedError("a chunk's size must be 0 or more", 'ERR_INVALID_ARG_VALUE', RangeError)
    this.#entries.push({ chunk, size })
    this.#total += size
  }

  shift() {
    const entry = this.#entries.shift()
    // Sums of fractions drift.
    this.#total = entry && !this.isEmpty ? this.#total - entry.size : 0
    return entry?.chunk
  }

  /** @param {Uint8Array} rest What is left of the first chunk of a stream of bytes. */
  shortenFirst(rest) {
    const entry = /** @type {{ chunk: any, size: number }} */ (this.#entries.first)
    this.#total -= entry.size - rest.length
    entry.chunk = rest
    entry.size = rest.length
  }

  clear() {
    this.#entries = new Queue()
    this.#total = 0
  }
}

/** @type {(holder: any, name: string) => Function | undefined} An optional method of a source, a sink or a strategy. */
export function callbackOf(holder, name) {
  if (holder !== undefined && holder !== null && !isObject(holder)) throw invalidType("a stream's options must be an object")
  const callback = holder?.[name]
  if (callback !== undefined && typeof callback !== 'function') throw invalidType(`${name} must be a function`)
  return callback
}

tagClasses(CountQueuingStrategy, ByteLengthQueuingStrategy)
