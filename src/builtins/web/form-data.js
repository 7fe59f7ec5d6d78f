// `FormData`, and its way to and from a body.

import { ReflectApply, SymbolIterator, TypeError } from 'host:intrinsics'
import { blobOf, bytesOf, fileOf, isBlob } from './blob.js'
import { Collector, decodeText, encodeText } from './bytes.rs'
import { blobType, mediaType } from './http.rs'
import { fieldPart, fileHead, newBoundary, parseParts } from './multipart.rs'
import { filter, tagClasses } from './support.js'
import { decodeQuery, wellFormed } from './url.rs'

/** @typedef {{ name: string, value: any }} Field */

export class FormData {
  /** @type {Field[]} */
  #fields = []

  /** @param {unknown} [form] */
  constructor(form) {
    if (form !== undefined) throw new TypeError('FormData takes no argument: use append')
  }

  /** @type {(name: unknown, value: unknown, fileName?: unknown) => void} */
  append(name, value, fileName) { this.#fields[this.#fields.length] = fieldOf(name, value, fileName, arguments.length) }

  /** @type {(name: unknown, value: unknown, fileName?: unknown) => void} */
  set(name, value, fileName) {
    const field = fieldOf(name, value, fileName, arguments.length)
    const first = this.#named(field.name)[0]
    this.#fields = filter(this.#fields, other => other === first || other.name !== field.name)
    if (first) first.value = field.value
    else this.#fields[this.#fields.length] = field
  }

  /** @param {unknown} name */
  delete(name) {
    const unwanted = wellFormed(name)
    this.#fields = filter(this.#fields, field => field.name !== unwanted)
  }

  /** @param {unknown} name */
  get(name) { return this.#named(name)[0]?.value ?? null }
  /** @param {unknown} name */
  has(name) { return this.#named(name).length > 0 }

  /** @param {unknown} name */
  getAll(name) {
    /** @type {any[]} */
    const found = this.#named(name)
    for (let index = 0; index < found.length; index++) found[index] = found[index].value
    return found
  }

  /** @type {(visit: Function, self?: unknown) => void} */
  forEach(visit, self) { for (const entry of this.entries()) ReflectApply(visit, self, [entry[1], entry[0], this]) }
  * entries() { for (let index = 0; index < this.#fields.length; index++) yield [this.#fields[index].name, this.#fields[index].value] }
  * keys() { for (const entry of this.entries()) yield entry[0] }
  * values() { for (const entry of this.entries()) yield entry[1] }
  [SymbolIterator]() { return this.entries() }

  /** @param {unknown} name */
  #named(name) {
    const wanted = wellFormed(name)
    return filter(this.#fields, field => field.name === wanted)
  }
}

/** @type {(name: unknown, value: unknown, fileName: unknown, argumentCount: number) => Field} */
function fieldOf(name, value, fileName, argumentCount) {
  if (argumentCount < 2) throw new TypeError('a field needs a name and a value')
  if (isBlob(value)) return { name: wellFormed(name), value: fileOf(value, fileName) }
  if (fileName !== undefined) throw new TypeError('a value with a file name must be a Blob')
  return { name: wellFormed(name), value: wellFormed(value) }
}

/** @type {(form: Iterable<any[]>) => { bytes: Uint8Array, type: string }} */
export function encodeForm(form) {
  const boundary = newBoundary()
  const collector = new Collector()
  for (const { 0: name, 1: value } of form) {
    collector.add(encodeText(`--${boundary}\r\n`))
    if (typeof value === 'string') {
      collector.add(fieldPart(name, value))
    } else {
      collector.add(fileHead(name, value.name, blobType(value.type)))
      collector.add(bytesOf(value))
    }
    collector.add(encodeText('\r\n'))
  }
  collector.add(encodeText(`--${boundary}--\r\n`))
  return { bytes: collector.takeBytes(), type: `multipart/form-data; boundary=${boundary}` }
}

/** @type {(bytes: Uint8Array, contentType: string) => FormData} */
export function decodeForm(bytes, contentType) {
  const form = new FormData()
  const media = mediaType(contentType)
  if (media?.essence === 'application/x-www-form-urlencoded') {
    const pairs = decodeQuery(`?${decodeText(bytes)}`)
    for (let index = 0; index < pairs.length; index++) form.append(pairs[index][0], pairs[index][1])
  } else if (media?.essence === 'multipart/form-data' && media.boundary) {
    const parts = parseParts(bytes, media.boundary)
    for (let index = 0; index < parts.length; index++) {
      const { name, fileName, type, content } = parts[index]
      if (fileName === undefined) form.append(name, decodeText(content))
      else form.append(name, blobOf(content, blobType(type)), fileName)
    }
  } else {
    throw new TypeError('the content type is neither multipart/form-data nor application/x-www-form-urlencoded')
  }
  return form
}

tagClasses(FormData)
