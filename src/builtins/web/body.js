// The body of a request or a response, and the methods that both have for reading it.

import { JSONParse, SymbolAsyncIterator, TypeError } from 'host:intrinsics'
import { blobOf, bytesOf, isBlob, streamOfBytes } from './blob.js'
import { Collector, copyBytes, encodeText, isBytes, isView } from './bytes.rs'
import { decodeForm, encodeForm } from './form-data.js'
import { blobType, mediaType } from './http.rs'
import { ReadableStream, sourceOf } from './streams/readable.js'
import { ignore, isObject, tagOf, upon } from './support.js'

/** @import { Headers } from './headers.js' */
/** @import { Source } from './streams/source.js' */
/** @typedef {{ read(): Promise<Uint8Array | undefined>, cancel(): void }} Feed A body that is still arriving. */

/**
 * Its stream is made only when someone asks for it. Until then it is in no cycle, so a response that is dropped unread
 * lets go of its connection at once.
 */
export class Body {
  /** @type {Uint8Array | undefined} All of it, if that is known. Nobody may change them. */
  bytes
  /** @type {Feed | undefined} */
  #feed
  /** @type {ReadableStream | undefined} */
  #stream
  #isTaken = false

  /** @param {{ bytes?: Uint8Array, feed?: Feed, stream?: ReadableStream }} content One of the three. */
  constructor({ bytes, feed, stream }) {
    this.bytes = bytes
    this.#feed = feed
    this.#stream = stream
  }

  get isUsed() { return this.#isTaken || !!sourceOf(this.#stream)?.isDisturbed }

  get stream() {
    if (this.#stream) return this.#stream
    this.#stream = this.#feed ? streamOfFeed(this.#feed) : streamOfBytes(this.bytes ?? encodeText(''))
    if (this.#isTaken) sourceOf(this.#stream)?.acquire()
    return this.#stream
  }

  /** Uses this up, and gives a body with the same content. */
  take() {
    this.#checkUsable()
    this.#isTaken = true
    const source = sourceOf(this.#stream)
    source?.acquire()
    const feed = source && !this.bytes ? feedOfSource(source) : this.#feed
    const taken = new Body({ bytes: this.bytes, feed })
    this.bytes = undefined
    this.#feed = undefined
    return taken
  }

  clone() {
    this.#checkUsable()
    if (this.bytes) return new Body({ bytes: this.bytes })
    const branches = this.stream.tee()
    this.#stream = branches[0]
    return new Body({ stream: branches[1] })
  }

  /** @param {(piece: Uint8Array) => unknown} visit If that fails, the rest is cancelled. */
  async forEachPiece(visit) {
    const taken = this.take()
    const feed = taken.#feed
    if (!feed) return void await visit(/** @type {Uint8Array} */ (taken.bytes))
    try {
      for (let piece = await feed.read(); piece; piece = await feed.read()) await visit(piece)
    } catch (error) {
      feed.cancel()
      throw error
    }
  }

  #checkUsable() {
    if (this.isUsed) throw new TypeError('Body is unusable: Body has already been read')
    if (this.#stream?.locked) throw new TypeError('Body is unusable: its stream is locked')
  }
}

/** @type {(given: any, headers: Headers) => Body} It adds a content type to the headers, unless they have one. */
export function bodyOf(given, headers) {
  const { type, ...content } = contentOf(given)
  if (type && !headers.has('content-type')) headers.set('content-type', type)
  return new Body(content)
}

/** @type {(given: any) => { bytes?: Uint8Array, stream?: ReadableStream, type?: string }} */
function contentOf(given) {
  const source = sourceOf(given)
  if (source?.lock || source?.isDisturbed) throw new TypeError('the stream of a body may not be locked or partly read')
  if (source) return { stream: given }
  if (isBytes(given)) return { bytes: copyBytes(given) }
  if (isBlob(given)) return { bytes: bytesOf(given), type: given.type }
  if (tagOf(given) === 'FormData') return encodeForm(given)
  if (isObject(given) && SymbolAsyncIterator in given) return { stream: ReadableStream.from(encoded(given)) }
  const type = tagOf(given) === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain'
  return { bytes: encodeText(`${given}`), type: `${type};charset=UTF-8` }
}

/** @param {any} chunks */
async function* encoded(chunks) {
  for await (const chunk of chunks) yield typeof chunk === 'string' ? encodeText(chunk) : chunk
}

/** @type {(feed: Feed) => ReadableStream} */
function streamOfFeed(feed) {
  /** @type {ReadableStream} */
  const stream = new ReadableStream({
    type: 'bytes',
    async pull() {
      const piece = await feed.read()
      const source = /** @type {Source} */ (sourceOf(stream))
      if (!source.isOpen) return
      if (piece) source.enqueue(piece)
      else source.close()
    },
    cancel: () => feed.cancel(),
  })
  return stream
}

/** @type {(source: Source) => Feed} */
const feedOfSource = source => ({
  async read() {
    for (let step = await source.read(); !step.done; step = await source.read()) {
      if (!isView(step.value)) throw new TypeError("a body's stream must give Uint8Arrays")
      if (step.value.byteLength > 0) return step.value
    }
    return undefined
  },
  cancel() { upon(source.cancel(undefined), undefined, ignore) },
})

/** @type {(message: Message) => { headers: Headers, body: Body | null }} */
export let partsOf

/** What `Request` and `Response` extend. */
export class Message {
  #parts

  /**
   * @param {Headers} headers
   * @param {Body | null} body
   */
  constructor(headers, body) { this.#parts = { headers, body } }

  get headers() { return this.#parts.headers }
  get body() { return this.#parts.body?.stream ?? null }
  get bodyUsed() { return this.#parts.body?.isUsed ?? false }

  async bytes() { return (await this.#collect()).takeBytes() }
  async arrayBuffer() { return (await this.#collect()).takeBytes().buffer }
  async text() { return (await this.#collect()).takeText() }
  async json() { return JSONParse((await this.#collect()).takeText()) }
  async formData() { return decodeForm((await this.#collect()).takeBytes(), this.#contentType) }
  async blob() { return blobOf((await this.#collect()).takeBytes(), blobType(mediaType(this.#contentType)?.text ?? '')) }

  get #contentType() { return this.#parts.headers.get('content-type') ?? '' }

  async #collect() {
    const collector = new Collector()
    try {
      await this.#parts.body?.forEachPiece(piece => collector.add(piece))
    } catch (error) {
      collector.clear()
      throw error
    }
    return collector
  }

  static {
    partsOf = message => message.#parts
  }
}
