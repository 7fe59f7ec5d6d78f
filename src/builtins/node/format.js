// `util.format`.

import { Function, JSON, Number, String, Symbol, TypeError } from 'host:intrinsics'
import { inspect } from './inspect.js'

/** @type {Record<string, (value: any, options: object) => string>} */
const CONVERSIONS = {
  s(value, options) {
    if (typeof value === 'number' || typeof value === 'bigint') return inspect(value)
    const isShown = typeof value === 'object' && value !== null && !hasOwnText(value)
    return isShown ? inspect(value, { ...options, depth: 0, colors: false }) : String(value)
  },
  d: value => asNumber(value, Number),
  i: value => asNumber(value, parseInt),
  f: value => asNumber(typeof value === 'bigint' ? Number(value) : value, parseFloat),
  o: (value, options) => inspect(value, { ...options, showHidden: true, depth: 4 }),
  O: (value, options) => inspect(value, options),
  c: () => '',
  j(value) {
    try {
      return String(JSON.stringify(value))
    } catch (error) {
      if (error instanceof TypeError && /circular/i.test(error.message)) return '[Circular]'
      throw error
    }
  },
}

/** @type {(options: object, ...values: any[]) => string} */
export function formatWithOptions(options, ...values) {
  let used = 1
  const fill = (/** @type {string} */ mark, /** @type {string} */ letter) => {
    if (letter === '%') return '%'
    return used < values.length ? CONVERSIONS[letter](values[used++], options) : mark
  }
  const isTemplate = typeof values[0] === 'string' && values.length > 1
  const words = isTemplate ? [values[0].replace(/%([sdifjoOc%])/g, fill), ...values.slice(used)] : values
  return words.map(word => typeof word === 'string' ? word : inspect(word, options)).join(' ')
}

/** @type {(value: any, convert: (value: any) => number) => string} */
function asNumber(value, convert) {
  if (typeof value === 'symbol') return 'NaN'
  return inspect(typeof value === 'bigint' ? value : convert(value))
}

/**
 * Whether it is turned into text by other means than the language's own.
 * @param {any} value
 */
function hasOwnText(value) {
  const convert = value[Symbol.toPrimitive] ?? value.toString
  return typeof convert === 'function' && !Function.prototype.toString.call(convert).includes('[native code]')
}
