// `TextEncoderStream` and `TextDecoderStream`.

import { copyBytes, encodeText } from '../bytes.rs'
import { TextDecoder } from '../encoding.rs'
import { invalidType, tagClasses } from '../support.js'
import { TransformStream } from './transform.js'

/** @import { TransformStreamDefaultController as Controller } from './transform.js' */

export class TextEncoderStream {
  /** The first half of a surrogate pair whose second may be in the next chunk. */
  #half = ''
  #stream = new TransformStream({
    transform: (/** @type {unknown} */ chunk, /** @type {Controller} */ controller) => {
      const text = `${this.#half}${chunk}`
      const last = text[text.length - 1]
      const bytes = encodeText(text)
      this.#half = last >= '\ud800' && last <= '\udbff' ? last : ''
      // Alone, that half has become the three bytes of U+FFFD.
      const length = bytes.length - (this.#half ? 3 : 0)
      if (length > 0) controller.enqueue(this.#half ? copyBytes(bytes, 0, length) : bytes)
    },
    flush: (/** @type {Controller} */ controller) => {
      if (this.#half) controller.enqueue(encodeText(this.#half))
    },
  })

  get encoding() { return 'utf-8' }
  get readable() { return this.#stream.readable }
  get writable() { return this.#stream.writable }
}

export class TextDecoderStream {
  #decoder
  #stream

  /**
   * @param {string} [label]
   * @param {TextDecoderOptions} [options]
   */
  constructor(label, options) {
    const decoder = new TextDecoder(label, options)
    /** @type {(text: string, controller: Controller) => void} */
    const emit = (text, controller) => {
      if (text) controller.enqueue(text)
    }
    this.#decoder = decoder
    this.#stream = new TransformStream({
      transform(/** @type {any} */ chunk, /** @type {Controller} */ controller) {
        if (chunk === undefined) throw invalidType('a TextDecoderStream takes bytes')
        emit(decoder.decode(chunk, { stream: true }), controller)
      },
      flush: (/** @type {Controller} */ controller) => emit(decoder.decode(), controller),
    })
  }

  get encoding() { return this.#decoder.encoding }
  get fatal() { return this.#decoder.fatal }
  get ignoreBOM() { return this.#decoder.ignoreBOM }
  get readable() { return this.#stream.readable }
  get writable() { return this.#stream.writable }
}

tagClasses(TextEncoderStream, TextDecoderStream)
