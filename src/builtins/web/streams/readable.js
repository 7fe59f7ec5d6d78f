// `ReadableStream` and its readers.

import { RangeError, SymbolAsyncIterator, SymbolIterator, Uint8Array } from 'host:intrinsics'
import { isView, viewLike } from '../bytes.rs'
import { codedError, ignore, invalidState, invalidType, isObject, tagClasses, upon } from '../support.js'
import { pipe } from './pipe.js'
import { Source } from './source.js'
import { defer, rejectingIfThrown } from './waiting.js'

/** @import { Deferred } from './waiting.js' */

/** @type {(stream: any) => Source | undefined} Nothing for another plugin's stream. */
export let sourceOf

export class ReadableStream {
  #source

  /**
   * @param {any} [underlying]
   * @param {any} [strategy]
   */
  constructor(underlying, strategy) { this.#source = new Source(underlying, strategy) }

  /** @param {any} iterable */
  static from(iterable) {
    const isAsync = typeof iterable?.[SymbolAsyncIterator] === 'function'
    if (!isAsync && typeof iterable?.[SymbolIterator] !== 'function') throw codedError('from takes an iterable', 'ERR_ARG_NOT_ITERABLE')
    const iterator = iterable[isAsync ? SymbolAsyncIterator : SymbolIterator]()
    return new ReadableStream({
      /** @param {any} controller */
      async pull(controller) {
        const { value, done } = await iterator.next()
        if (done) controller.close()
        else controller.enqueue(isAsync ? value : await value)
      },
      /** @param {unknown} reason */
      async cancel(reason) { await iterator.return?.(reason) },
    }, { highWaterMark: 0 })
  }

  get locked() { return this.#source.lock !== undefined }

  /** @param {unknown} [reason] */
  async cancel(reason) {
    if (this.#source.lock) throw invalidState('ReadableStream is locked')
    await this.#source.cancel(reason)
  }

  /** @param {any} [options] */
  getReader(options) {
    if (options?.mode === undefined) return new ReadableStreamDefaultReader(this)
    if (`${options.mode}` !== 'byob') throw codedError("a reader's mode can only be 'byob'", 'ERR_INVALID_ARG_VALUE')
    return new ReadableStreamBYOBReader(this)
  }

  /** @type {(pair: any, options?: any) => any} */
  pipeThrough(pair, options) {
    const readable = pair?.readable
    if (typeof readable?.getReader !== 'function') throw invalidType('pipeThrough takes { readable, writable }')
    upon(pipe(this.#source, pair.writable, options), undefined, ignore)
    return readable
  }

  /** @type {(destination: any, options?: any) => Promise<void>} */
  async pipeTo(destination, options) { await pipe(this.#source, destination, options) }

  tee() { return tee(this.#source) }

  /** @param {any} [options] */
  values(options) {
    const source = this.#source
    source.acquire()
    const iterator = chunksOf(source, !!options?.preventCancel)
    // Into its `try`, so that `return` before any `next` still lets the stream go.
    iterator.next()
    return iterator
  }

  /** @param {any} [options] */
  [SymbolAsyncIterator](options) { return this.values(options) }

  static {
    sourceOf = stream => isObject(stream) && #source in stream ? stream.#source : undefined
  }
}

/** @type {(source: Source, preventCancel: boolean) => AsyncGenerator<any>} */
async function* chunksOf(source, preventCancel) {
  try {
    yield
    for (let step = await source.read(); !step.done; step = await source.read()) yield step.value
  } finally {
    const cancelling = preventCancel || source.state !== 'readable' ? undefined : source.cancel(undefined)
    source.release()
    await cancelling
  }
}

/** @type {(source: Source) => ReadableStream[]} */
function tee(source) {
  const { closed } = source.acquire()
  const cancelled = defer()
  /** @type {unknown[]} */
  const reasons = []
  let branchesLeft = 2
  let isReading = false
  /** @type {(visit: (branch: Source) => void) => void} */
  const forOpenBranches = visit => {
    for (let index = 0; index < 2; index++) {
      const branch = /** @type {Source} */ (sourceOf(branches[index]))
      if (branch.isOpen) visit(branch)
    }
  }
  const pull = async () => {
    if (isReading) return
    isReading = true
    const { value, done } = await source.read()
    isReading = false
    forOpenBranches(branch => {
      if (done) branch.close()
      else branch.controller.enqueue(value)
    })
  }
  /** @param {number} index */
  const branchAt = index => new ReadableStream({
    type: source.isBytes ? 'bytes' : undefined,
    pull,
    /** @param {unknown} reason */
    cancel(reason) {
      reasons[index] = reason
      if (--branchesLeft === 0) upon(source.cancel(reasons), cancelled.resolve, cancelled.reject)
      return cancelled.promise
    },
  })
  const branches = [branchAt(0), branchAt(1)]
  upon(closed.promise, () => {
    if (branchesLeft > 0) cancelled.resolve()
  }, reason => {
    forOpenBranches(branch => branch.error(reason))
    if (branchesLeft > 0) cancelled.resolve()
  })
  return branches
}

/** @type {(reader: Reader) => Source} */
let heldSource

class Reader {
  #source
  /** @type {{ closed: Deferred }} */
  #lock

  /** @param {unknown} stream */
  constructor(stream) {
    const source = sourceOf(stream)
    if (!source) throw invalidType('a reader takes a ReadableStream')
    this.#source = source
    this.#lock = source.acquire()
  }

  get closed() { return this.#lock.closed.promise }

  /** @param {unknown} [reason] */
  async cancel(reason) { await heldSource(this).cancel(reason) }

  releaseLock() {
    if (this.#source.lock === this.#lock) this.#source.release()
  }

  static {
    heldSource = reader => {
      if (reader.#source.lock !== reader.#lock) throw invalidState('the reader was released')
      return reader.#source
    }
  }
}

export class ReadableStreamDefaultReader extends Reader {
  read() { return rejectingIfThrown(() => heldSource(this).read()) }
}

export class ReadableStreamBYOBReader extends Reader {
  /** @param {unknown} stream */
  constructor(stream) {
    if (sourceOf(stream)?.isBytes === false) throw codedError('the stream is not one of bytes', 'ERR_INVALID_ARG_VALUE')
    super(stream)
  }

  /** @type {(view: any, options?: any) => Promise<unknown>} */
  async read(view, options) {
    if (!isView(view)) throw invalidType('read takes a typed array or a DataView')
    if (view.byteLength === 0) throw invalidState('the view is empty')
    const unit = view.BYTES_PER_ELEMENT ?? 1
    const least = (options?.min ?? 1) * unit
    if (!(least > 0)) throw codedError('min must be 1 or more', 'ERR_INVALID_ARG_VALUE')
    if (least > view.byteLength) throw codedError('min is more than the view holds', 'ERR_OUT_OF_RANGE', RangeError)
    const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength)
    /** @type {import('./source.js').Target} */
    const target = { bytes, filled: 0, least, unit, view: () => viewLike(view, (target.filled - target.filled % unit) / unit) }
    return await heldSource(this).read(target)
  }
}

tagClasses(ReadableStream, ReadableStreamDefaultReader, ReadableStreamBYOBReader)
