// `Blob` and `File`.

import { DateNow, SymbolFor, SymbolIterator } from 'host:intrinsics'
import { Collector, copyBytes, decodeText, encodeText, isBytes } from './bytes.rs'
import { blobType } from './http.rs'
import { ReadableStream, sourceOf } from './streams/readable.js'
import { codedError, invalidType, isObject, tagClasses, tagOf } from './support.js'
import { wellFormed } from './url.rs'

/** The one way to another plugin's bytes that does not wait. */
const COPY = SymbolFor('cordis-host.blob.copy')
const PIECE_BYTES = 1 << 16

/** @type {(blob: any) => Uint8Array} Nobody may change them. */
export let bytesOf
/** @type {(bytes: Uint8Array, type: string) => Blob} The blob takes the bytes over. */
export let blobOf

/** @type {(value: unknown) => boolean} */
export const isBlob = value => isObject(value) && COPY in value

export class Blob {
  #bytes
  #type

  /**
   * @param {any} [parts]
   * @param {any} [options]
   */
  constructor(parts, options) {
    if (parts !== undefined && !(isObject(parts) && SymbolIterator in parts)) throw invalidType("a blob's parts must be a list")
    const collector = new Collector()
    if (parts) {
      for (const part of parts) collector.add(isBlob(part) ? bytesOf(part) : isBytes(part) ? part : encodeText(`${part}`))
    }
    this.#bytes = collector.takeBytes()
    this.#type = options?.type === undefined ? '' : blobType(options.type)
  }

  get size() { return this.#bytes.length }
  get type() { return this.#type }

  /** @type {(start?: any, end?: any, type?: unknown) => Blob} */
  slice(start = 0, end = this.#bytes.length, type = '') {
    /** @param {any} position */
    const fromStart = position => position < 0 ? this.#bytes.length + +position : +position
    return blobOf(copyBytes(this.#bytes, fromStart(start), fromStart(end)), blobType(type))
  }

  async bytes() { return copyBytes(this.#bytes) }
  async arrayBuffer() { return copyBytes(this.#bytes).buffer }
  async text() { return decodeText(this.#bytes) }
  stream() { return streamOfBytes(this.#bytes) }
  [COPY]() { return copyBytes(this.#bytes) }

  static {
    bytesOf = blob => #bytes in blob ? blob.#bytes : copyBytes(blob[COPY]())
    blobOf = (bytes, type) => {
      const blob = new Blob()
      blob.#bytes = bytes
      blob.#type = type
      return blob
    }
  }
}

export class File extends Blob {
  #name
  #lastModified

  /**
   * @param {any} parts
   * @param {unknown} name
   * @param {any} [options]
   */
  constructor(parts, name, options) {
    if (arguments.length < 2) throw codedError('a file needs its parts and a name', 'ERR_MISSING_ARGS')
    super(parts, options)
    this.#name = wellFormed(name)
    this.#lastModified = options?.lastModified === undefined ? DateNow() : +options.lastModified || 0
  }

  get name() { return this.#name }
  get lastModified() { return this.#lastModified }
}

/** @type {(blob: any, name?: unknown) => File} What a form keeps of a blob. */
export function fileOf(blob, name) {
  const isFile = tagOf(blob) === 'File'
  if (isFile && name === undefined) return blob
  const parts = function* () { yield blob }
  return new File(parts(), name ?? 'blob', { type: blob.type, lastModified: isFile ? blob.lastModified : undefined })
}

/** @type {(bytes: Uint8Array) => ReadableStream} */
export function streamOfBytes(bytes) {
  let offset = 0
  /** @type {ReadableStream} */
  const stream = new ReadableStream({
    type: 'bytes',
    pull() {
      const source = sourceOf(stream)
      const start = offset
      offset += PIECE_BYTES
      if (start < bytes.length) source?.enqueue(copyBytes(bytes, start, offset))
      if (offset >= bytes.length) source?.close()
    },
  })
  return stream
}

tagClasses(Blob, File)
