// `pipeTo`. It uses only the public side of its destination, which may be another plugin's.

import { attempt, ignore, invalidState, invalidType, upon } from '../support.js'
import { defer } from './waiting.js'

/** @import { Source } from './source.js' */

/**
 * Throws at once if either end is unfit.
 * @type {(source: Source, destination: any, options: any) => Promise<void>}
 */
export function pipe(source, destination, options) {
  const { preventAbort, preventCancel, preventClose, signal } = options ?? {}
  if (typeof destination?.getWriter !== 'function') throw invalidType('the destination must be a WritableStream')
  if (signal !== undefined && typeof signal?.addEventListener !== 'function') throw invalidType('signal must be an AbortSignal')
  if (source.lock) throw invalidState('ReadableStream is locked')
  const writer = destination.getWriter()
  const { closed } = source.acquire()
  const outcome = defer()
  let isEnding = false
  /** @type {Promise<unknown> | undefined} */
  let lastWrite

  /** @type {(action: () => Promise<void>) => Promise<void>} Only the first call counts. What was read is written first. */
  async function end(action) {
    if (isEnding) return
    isEnding = true
    // A chunk that has just been read goes to the writer meanwhile.
    await undefined
    await lastWrite
    /** @type {(settle: (value: unknown) => void) => (value: unknown) => void} */
    const releasing = settle => value => {
      writer.releaseLock()
      source.release()
      signal?.removeEventListener('abort', onAbort)
      settle(value)
    }
    upon(action(), releasing(outcome.resolve), releasing(outcome.reject))
  }

  const onAbort = () => end(async () => {
    const aborting = attempt(() => preventAbort || writer.abort(signal.reason), undefined)
    const cancelling = attempt(() => preventCancel || source.state !== 'readable' || source.cancel(signal.reason), undefined)
    upon(cancelling, undefined, ignore)
    await aborting
    await cancelling
    throw signal.reason
  })
  /** @param {unknown} reason */
  const onSourceError = reason => end(async () => {
    if (!preventAbort) await writer.abort(reason)
    throw reason
  })
  /** @param {unknown} reason */
  const onDestinationError = reason => end(async () => {
    if (!preventCancel && source.state === 'readable') await source.cancel(reason)
    throw reason
  })
  const onSourceClosed = () => end(async () => {
    if (writer.desiredSize === null) await writer.closed
    if (!preventClose) await writer.close()
  })

  async function pump() {
    while (!isEnding) {
      await writer.ready
      if (isEnding) return
      const { value, done } = await source.read()
      if (done) return
      lastWrite = upon(writer.write(value), undefined, reason => { onDestinationError(reason) })
    }
  }

  source.isDisturbed = true
  if (signal?.aborted) onAbort()
  signal?.addEventListener('abort', onAbort)
  upon(closed.promise, onSourceClosed, onSourceError)
  upon(writer.closed, () => onDestinationError(invalidState('the destination is closed')), onDestinationError)
  // Whatever stops it also settles one of the two promises above.
  upon(pump(), undefined, ignore)
  return outcome.promise
}
