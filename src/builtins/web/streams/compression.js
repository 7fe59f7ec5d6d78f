// `CompressionStream` and `DecompressionStream`.

import { copyBytes, encodeText, isBytes, pause } from '../bytes.rs'
import { invalidType, tagClasses } from '../support.js'
import { openCodec } from './compression.rs'
import { TransformStream, whenWanted } from './transform.js'

/** @import { TransformStreamDefaultController as Controller } from './transform.js' */

/** The host gets a turn after this many pieces. */
const PIECES_PER_TURN = 16

export class CompressionStream {
  #stream

  /** @param {unknown} format */
  constructor(format) { this.#stream = streamOf(openCodec(`${format}`, true)) }

  get readable() { return this.#stream.readable }
  get writable() { return this.#stream.writable }
}

export class DecompressionStream {
  #stream

  /** @param {unknown} format */
  constructor(format) { this.#stream = streamOf(openCodec(`${format}`, false)) }

  get readable() { return this.#stream.readable }
  get writable() { return this.#stream.writable }
}

/** @param {ReturnType<typeof openCodec>} step */
function streamOf(step) {
  let pieces = 0
  /** @type {(input: Uint8Array, isLast: boolean, controller: Controller) => Promise<void>} */
  async function feed(input, isLast, controller) {
    for (let offset = 0, made = step(input, 0, isLast); made; made = step(input, offset, isLast)) {
      offset += made.read
      if (made.piece.length > 0) controller.enqueue(made.piece)
      if (++pieces % PIECES_PER_TURN === 0) await pause()
      await whenWanted(controller)
    }
  }
  return new TransformStream({
    transform(/** @type {unknown} */ chunk, /** @type {Controller} */ controller) {
      if (typeof chunk !== 'string' && !isBytes(chunk)) throw invalidType('the stream takes bytes')
      return feed(typeof chunk === 'string' ? encodeText(chunk) : copyBytes(chunk), false, controller)
    },
    flush: (/** @type {Controller} */ controller) => feed(encodeText(''), true, controller),
  // Code often awaits its writes before it begins to read, which works in Node while the output is small.
  }, undefined, { highWaterMark: 1 << 18, size: (/** @type {Uint8Array} */ piece) => piece.length })
}

tagClasses(CompressionStream, DecompressionStream)
