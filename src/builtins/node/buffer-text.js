// The names of encodings, and data that may be given as text or as bytes.

import { ArrayBuffer, Map, Object, String, TypeError } from 'host:intrinsics'
import { encode } from './encodings.rs'
import { coded, wrongType } from './errors.js'
import { viewOf } from './values.rs'

const ENCODINGS = new Map(Object.entries({
  'utf8': 'utf8', 'utf-8': 'utf8', 'utf16le': 'utf16le', 'utf-16le': 'utf16le', 'ucs2': 'utf16le', 'ucs-2': 'utf16le',
  'latin1': 'latin1', 'binary': 'latin1', 'ascii': 'ascii', 'hex': 'hex', 'base64': 'base64', 'base64url': 'base64url',
}))

/**
 * The name by which the natives know an encoding.
 * @type {(name: unknown) => string | undefined}
 */
export const encodingNamed = name => typeof name === 'string' ? ENCODINGS.get(name.toLowerCase()) : undefined

/** @param {unknown} name None means UTF-8. */
export function needEncoding(name) {
  const encoding = encodingNamed(name || 'utf8')
  if (!encoding) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `there is no encoding ${String(name)}`)
  return encoding
}

/**
 * A view shares its bytes with the result.
 * @type {(data: unknown, name: string, encoding?: unknown) => Uint8Array}
 */
export function needBytes(data, name, encoding) {
  if (typeof data === 'string') return encode(data, needEncoding(encoding))
  if (ArrayBuffer.isView(data)) return viewOf(data.buffer, data.byteOffset, data.byteLength)
  throw wrongType(name, 'a string, a Buffer or another typed array', data)
}
