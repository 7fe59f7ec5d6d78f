// A job is written once, as a generator, and then run at once, by promise or by callback.

import { needFunction } from './errors.js'

/** @typedef {Generator<any, any, any>} Steps */

/**
 * Gives each thing that the job yields to `take`, and sends back the result or the error.
 * @type {(steps: Steps, take?: (step: any) => unknown) => any}
 */
export function runNow(steps, take = () => {}) {
  let state = steps.next()
  while (!state.done) {
    let result
    try {
      result = take(state.value)
    } catch (error) {
      state = steps.throw(error)
      continue
    }
    state = steps.next(result)
  }
  return state.value
}

/**
 * The job runs up to its first step before this returns, so bad arguments throw and do not reject.
 * @type {(steps: Steps, take: (step: any) => Promise<unknown>) => Promise<any>}
 */
export function runLater(steps, take) {
  let state = steps.next()
  return (async () => {
    while (!state.done) {
      let result
      try {
        result = await take(state.value)
      } catch (error) {
        state = steps.throw(error)
        continue
      }
      state = steps.next(result)
    }
    return state.value
  })()
}

/**
 * The form of `start` that takes a callback last.
 * @type {(start: (...args: any[]) => Promise<unknown>) => Unchecked}
 */
export const withCallback = start => (...args) => {
  const callback = needFunction(args.pop(), 'the callback')
  start(...args).then(value => value === undefined ? callback(null) : callback(null, value), callback)
}
