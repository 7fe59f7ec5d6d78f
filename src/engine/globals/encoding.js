// `TextEncoder` and `TextDecoder`.

/**
 * @typedef {object} Natives
 * @property {(text: string) => Uint8Array} encode
 * @property {(label: string, fatal: boolean, ignoreBOM: boolean) => Decoder} decoder
 * @typedef {{ encoding: string, decode(bytes: Uint8Array, last: boolean): string }} Decoder
 */

export default (/** @type {Natives} */ host) => {
  class TextEncoder {
    get encoding() { return 'utf-8' }

    encode(text = '') { return host.encode(text) }

    /**
     * @param {string} text
     * @param {Uint8Array} destination
     */
    encodeInto(text, destination) {
      const bytes = host.encode(text)
      let written = Math.min(bytes.length, destination.length)
      while (written < bytes.length && (bytes[written] & 0xc0) === 0x80) written--
      destination.set(bytes.subarray(0, written))
      return { read: host.decoder('utf-8', false, true).decode(bytes.subarray(0, written), true).length, written }
    }
  }

  class TextDecoder {
    #decoder
    #options

    /** @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
    constructor(label = 'utf-8', options) {
      this.#options = { fatal: Boolean(options?.fatal), ignoreBOM: Boolean(options?.ignoreBOM) }
      this.#decoder = host.decoder(label, this.#options.fatal, this.#options.ignoreBOM)
    }

    get encoding() { return this.#decoder.encoding }
    get fatal() { return this.#options.fatal }
    get ignoreBOM() { return this.#options.ignoreBOM }

    /**
     * @param {ArrayBuffer | ArrayBufferView} input
     * @param {{ stream?: boolean }} [options]
     */
    decode(input = new Uint8Array(), options) {
      if (typeof input?.byteLength !== 'number') throw new TypeError('decode takes a typed array or an ArrayBuffer')
      const bytes = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input)
      return this.#decoder.decode(bytes, !options?.stream)
    }
  }

  return { TextEncoder, TextDecoder }
}
