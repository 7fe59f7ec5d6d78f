// How streams keep what waits: promises that are settled later, and a queue.

import { Promise } from 'host:intrinsics'
import { ignore, upon } from '../support.js'

/** @typedef {{ promise: Promise<any>, resolve(value?: any): void, reject(reason?: any): void, isPending: boolean }} Deferred */

/** @type {(begin: () => Promise<any>) => Promise<any>} Its very promise, which an async function would settle later. */
export function rejectingIfThrown(begin) {
  try {
    return begin()
  } catch (error) {
    return new Promise((_, reject) => reject(error))
  }
}

/** @returns {Deferred} */
export function defer() {
  const deferred = /** @type {Deferred} */ ({ isPending: true })
  deferred.promise = new Promise((resolve, reject) => {
    deferred.resolve = value => {
      deferred.isPending = false
      resolve(value)
    }
    deferred.reject = reason => {
      deferred.isPending = false
      reject(reason)
    }
  })
  return deferred
}

/** @type {(deferred: Deferred, reason: unknown) => Deferred} Rejects it, or a new one if it has settled. Nobody need listen. */
export function rejectQuietly(deferred, reason) {
  const rejected = deferred.isPending ? deferred : defer()
  upon(rejected.promise, undefined, ignore)
  rejected.reject(reason)
  return rejected
}

/**
 * @template Item
 * @typedef {{ item: Item, next: Link<Item> | undefined }} Link
 */

/**
 * First in, first out.
 * @template Item
 */
export class Queue {
  /** @type {Link<Item> | undefined} */
  #first
  /** @type {Link<Item> | undefined} */
  #last

  get first() { return this.#first?.item }

  /** @param {Item} item */
  push(item) {
    const link = { item, next: undefined }
    if (this.#last) this.#last.next = link
    else this.#first = link
    this.#last = link
  }

  shift() {
    const link = this.#first
    this.#first = link?.next
    if (!this.#first) this.#last = undefined
    return link?.item
  }

  /** @param {(item: Item) => void} visit */
  drain(visit) {
    while (this.#first) visit(/** @type {Item} */ (this.shift()))
  }
}
