// `node:querystring`.

import { Array, Number, Object, String, URIError } from 'host:intrinsics'
import { decode, encode } from './encodings.rs'
import { coded } from './errors.js'
import { complete } from './missing.js'

/** @type {Unchecked} */
function parse(text, separator, equals, { maxKeys = 1000, decodeURIComponent = querystring.unescape } = {}) {
  const fields = Object.create(null)
  if (typeof text !== 'string') return fields
  equals ||= '='
  for (const pair of text.split(separator || '&', maxKeys > 0 && maxKeys < Infinity ? maxKeys : undefined)) {
    if (pair === '') continue
    const at = pair.indexOf(equals)
    const parts = at < 0 ? [pair, ''] : [pair.slice(0, at), pair.slice(at + equals.length)]
    const [name, value] = parts.map(part => decodeURIComponent(part.replaceAll('+', '%20')))
    if (!(name in fields)) fields[name] = value
    else if (Array.isArray(fields[name])) fields[name].push(value)
    else fields[name] = [fields[name], value]
  }
  return fields
}

/** @type {Unchecked} */
function stringify(fields, separator, equals, { encodeURIComponent = querystring.escape } = {}) {
  if (fields === null || typeof fields !== 'object') return ''
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values].flat().map(value => encodeURIComponent(name) + (equals || '=') + encodeURIComponent(asText(value))))
  return pairs.join(separator || '&')
}

/** @param {unknown} value */
function asText(value) {
  return ['string', 'boolean', 'bigint'].includes(typeof value) || Number.isFinite(value) ? String(value) : ''
}

/** @param {unknown} given */
function escape(given) {
  const text = String(given)
  if (!text.isWellFormed()) throw coded(URIError, 'ERR_INVALID_URI', 'half of a surrogate pair cannot be escaped')
  return encodeURIComponent(text)
}

/**
 * A broken escape is left as it is.
 * @param {unknown} text
 */
function unescape(text) {
  return String(text).replace(/(?:%[0-9a-f]{2})+/gi, run => decode(encode(run.replaceAll('%', ''), 'hex'), 'utf8'))
}

/** @type {any} */
const querystring = complete('querystring', { parse, decode: parse, stringify, encode: stringify, escape, unescape })
export default querystring
