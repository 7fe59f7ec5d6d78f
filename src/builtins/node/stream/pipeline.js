// `pipeline`: streams, iterables and generator functions in a row, which fail together.

import { Array, Boolean, Promise, Symbol, TypeError } from 'host:intrinsics'
import { abortError, checkSignal, coded, onAbort, wrongType } from '../errors.js'
import { finished } from './base.js'
import { from } from './readable.js'

/**
 * Gives a promise of what the last stage returns, if that is a function.
 * @type {(stages: any[], options?: { signal?: AbortSignal, end?: boolean }) => Promise<unknown>}
 */
export function connect(stages, { signal, end = true } = {}) {
  if (stages.length === 1 && Array.isArray(stages[0])) return connect(stages[0], { signal, end })
  if (stages.length < 2) throw coded(TypeError, 'ERR_MISSING_ARGS', 'a pipeline needs at least two stages')
  checkSignal(signal)
  /** @type {any[]} */
  const streams = []
  /** @type {Promise<unknown>[]} */
  const endings = []
  for (const [index, stage] of stages.entries()) {
    const isLast = index === stages.length - 1
    const source = streams.at(-1)
    const made = typeof stage === 'function' ? stage(...source ? [source] : [], { signal }) : stage
    if (isLast && typeof stage === 'function') {
      endings.push(made?.[Symbol.asyncIterator] ? from(made).forEach(() => {}) : Promise.resolve(made))
      break
    }
    const isFed = source && typeof stage !== 'function'
    if (isFed && typeof made?.write !== 'function') throw wrongType('a later stage', 'a writable stream or a function', made)
    const stream = typeof made?.on === 'function' ? made : from(made)
    streams.push(stream)
    // A stream that is not ours, such as `process.stdout`, may never say that it has finished.
    const isEnded = !isLast || (end && stream.fd !== 1 && stream.fd !== 2)
    if (isFed) source.pipe(stream, { end: isEnded })
    if (isEnded) endings.push(ending(stream, { readable: !isLast, writable: Boolean(isFed) }))
  }
  return new Promise((resolve, reject) => {
    const fail = (/** @type {unknown} */ error) => {
      stopListening()
      for (const stream of streams) stream.destroy?.(error)
      reject(error)
    }
    const stopListening = onAbort(signal, () => fail(abortError(signal)))
    const succeed = (/** @type {unknown} */ value) => {
      stopListening()
      resolve(value)
    }
    Promise.all(endings).then(values => succeed(values.at(-1)), fail)
    // A function may return without having read all.
    if (typeof stages.at(-1) === 'function') endings.at(-1)?.then(succeed, fail)
  })
}

/** @type {(stream: unknown, options?: object) => Promise<void>} */
export const ending = (stream, options) => new Promise((resolve, reject) => {
  finished(stream, options, (/** @type {unknown} */ error) => error ? reject(error) : resolve())
})
