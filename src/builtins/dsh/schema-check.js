// What each type of schema accepts, and what it makes of it.

import { Array, JSON, Number, Object, RegExp, String, TypeError } from 'host:intrinsics'
import { isDeepEqual } from '../node/equality.js'
import { built, notation } from './schema-text.js'

/** @typedef {import('./schema-text.js').Node} Node */
/** @typedef {{ path?: PropertyKey[], autofix?: boolean, ignore?(data: unknown, schema: Node): boolean }} Options */
/**
 * `isExact` leaves out what the schema does not declare.
 * @typedef {(data: any, schema: Node, options: Options, isExact?: boolean) => any} Check
 */

export class ValidationError extends TypeError {
  name = 'ValidationError'

  /**
   * @param {string} message
   * @param {Options} options
   */
  constructor(message, options) {
    const place = (options.path ?? []).map(step => typeof step === 'string' ? `.${step}` : `[${String(step)}]`).join('')
    super(place ? `$${place} ${message}` : message)
    this.options = options
  }

  /** @param {unknown} error */
  static is(error) { return error instanceof ValidationError }
}

/** @type {Check} */
export function check(given, schema, options, isExact) {
  if (options.ignore?.(given, schema)) return given
  let data = given
  if (isAbsent(data) && schema.type !== 'lazy') {
    if (schema.meta.required) throw new ValidationError('a value is required', options)
    data = copyOf(defaultOf(schema))
    if (isAbsent(data)) return given
  }
  if (!Object.hasOwn(CHECKS, schema.type)) throw new ValidationError(`there is no type of schema "${schema.type}"`, options)
  try {
    return CHECKS[schema.type](data, schema, options, isExact)
  } catch (error) {
    if (schema.meta.loose) return schema.meta.default
    throw error
  }
}

/** @type {Record<string, Check>} */
export const CHECKS = {
  any: data => data,
  never: (data, _, options) => refuse('nothing', data, options),
  boolean: ofType,
  function: ofType,
  const: (data, schema, options) => isDeepEqual(copyOf(data), copyOf(schema.value), true) ? schema.value : refuse(notation(schema), data, options),
  lazy: (data, schema, options, isExact) => check(data, built(schema), options, isExact),
  transform: (data, { inner, callback }, options) => callback(check(data, inner, options, true), options),

  string(data, schema, options) {
    ofType(data, schema, options)
    const { pattern } = schema.meta
    if (pattern && !new RegExp(pattern.source, pattern.flags).test(data)) {
      throw new ValidationError(`should match /${pattern.source}/${pattern.flags}`, options)
    }
    checkBounds('a length', data.length, schema.meta, options)
    return data
  },

  number(data, schema, options) {
    ofType(data, schema, options)
    checkBounds('a number', data, schema.meta, options)
    const { step, min } = schema.meta
    return !step || isOnStep(data, min ?? 0, Math.abs(step)) ? data : refuse(`a number in steps of ${step}`, data, options)
  },

  bitset(data, { bits }, options) {
    if (typeof data === 'number') return data
    if (!Array.isArray(data) || data.some(name => typeof name !== 'string')) refuse('a number or a list of names', data, options)
    return data.reduce((/** @type {number} */ all, /** @type {string} */ name) => all | bits[name], 0)
  },

  is(data, schema, options) {
    const wanted = schema.constructor
    if (typeof wanted === 'function' && data instanceof wanted) return data
    for (let holder = Object.getPrototypeOf(data); holder; holder = Object.getPrototypeOf(holder)) {
      if (holder.constructor?.name === wanted) return data
    }
    return refuse(notation(schema), data, options)
  },

  array(data, { inner, meta }, options) {
    if (!Array.isArray(data)) refuse('an array', data, options)
    checkBounds('a length', data.length, isAbsent(inner.meta.default) ? meta : { max: meta.max }, options)
    return data.map((/** @type {unknown} */ _, /** @type {number} */ index) => member(data, index, inner, options))
  },

  tuple(data, { list }, options, isExact) {
    if (!Array.isArray(data)) refuse('an array', data, options)
    const declared = list.map((/** @type {Node} */ item, /** @type {number} */ index) => member(data, index, item, options))
    return isExact ? declared : [...declared, ...data.slice(list.length)]
  },

  dict(data, { inner, sKey }, options, isExact) {
    if (!isRecord(data)) refuse('an object', data, options)
    const keys = Object.keys(data).filter(key => !isExact || attempt(key, sKey, options))
    return Object.fromEntries(keys.map(key => [check(key, sKey, options), member(data, key, inner, options)]))
  },

  object(data, { dict }, options, isExact) {
    if (!isRecord(data)) refuse('an object', data, options)
    /** @type {[string, unknown][]} */
    const fields = Object.keys(dict).map(key => [key, member(data, key, dict[key], options)])
    const declared = Object.fromEntries(fields.filter(([key, value]) => key in data || !isAbsent(value)))
    return isExact ? declared : withRest(declared, data)
  },

  union(data, schema, options, isExact) {
    for (const choice of schema.list) {
      const outcome = attempt(data, choice, options, isExact)
      if (outcome) return outcome.value
    }
    return refuse(notation(schema), data, options)
  },

  intersect(data, schema, options, isExact) {
    if (schema.list.length === 0) return data
    const [first, ...others] = schema.list.map((/** @type {Node} */ part) => check(data, part, options, true)).filter((/** @type {unknown} */ part) => !isAbsent(part))
    const agrees = (/** @type {unknown} */ other) => typeof first === 'object' ? typeof other === 'object' : other === first
    if (!others.every(agrees)) refuse(notation(schema), data, options)
    return isRecord(first) ? [...others, ...isExact ? [] : [data]].reduce(withRest, first) : first
  },
}

/**
 * The value without what its schema would fill in again, or null if that is all of it.
 * @type {(value: any, schema?: Node) => any}
 */
export function simplified(value, schema) {
  if (!schema || isAbsent(value)) return schema && isAbsent(schema.meta.default) ? null : value
  const isDefault = (/** @type {unknown} */ candidate) => isDeepEqual(candidate, schema.meta.default, true)
  if (isDefault(value)) return null
  switch (schema.type) {
    case 'array': case 'tuple':
      return value.map((/** @type {unknown} */ item, /** @type {number} */ index) => simplified(item, schema.inner ?? schema.list[index]))
    case 'union': return simplified(value, schema.list.find((/** @type {Node} */ choice) => attempt(value, choice, {})))
    case 'intersect': return Object.assign({}, ...schema.list.map((/** @type {Node} */ part) => simplified(value, part)))
    case 'object': case 'dict': {
      const keys = Object.keys(value).filter(key => schema.inner || Object.hasOwn(schema.dict, key))
      const entries = keys.map(key => [key, simplified(value[key], schema.inner ?? schema.dict[key])])
      const rest = Object.fromEntries(entries.filter(([, item]) => schema.inner || !isAbsent(item)))
      return isDefault(rest) ? null : rest
    }
    default: return value
  }
}

/** @type {(value: unknown) => boolean} */
const isAbsent = value => value === undefined || value === null

/** @type {(value: unknown) => boolean} */
const isRecord = value => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(schema?: Node) => unknown} */
const defaultOf = schema => schema?.meta.default ?? (schema?.type === 'intersect' ? defaultOf(schema.list[0]) : undefined)

/** @type {(declared: object, data: object) => object} */
const withRest = (declared, data) => ({ ...declared, ...data, ...declared })

/**
 * Arrays and plain objects are copied, and anything else is shared.
 * @type {(value: any) => unknown}
 */
function copyOf(value) {
  if (Array.isArray(value)) return value.map(copyOf)
  if (!isRecord(value) || ![null, Object.prototype].includes(Object.getPrototypeOf(value))) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)]))
}

/** @type {Check} */
function ofType(data, { type }, options) {
  return typeof data === type ? data : refuse(`a ${type}`, data, options)
}

/** @type {(data: unknown, schema: Node, options: Options, isExact?: boolean) => { value: unknown } | undefined} */
function attempt(data, schema, options, isExact) {
  try {
    return { value: check(data, schema, options, isExact) }
  } catch {
    return undefined
  }
}

/** @type {(holder: any, key: PropertyKey, schema: Node, options: Options) => unknown} */
function member(holder, key, schema, options) {
  const within = { ...options, path: [...options.path ?? [], key] }
  if (!options.autofix) return check(holder[key], schema, within)
  return (attempt(holder[key], schema, within) ?? { value: schema.meta.default }).value
}

/** @type {(what: string, number: number, bounds: { min?: number, max?: number }, options: Options) => void} */
function checkBounds(what, number, { min = -Infinity, max = Infinity }, options) {
  if (number < min) refuse(`${what} of at least ${min}`, number, options)
  if (number > max) refuse(`${what} of at most ${max}`, number, options)
}

/**
 * Reckoned in decimal, so that 0.3 lies on steps of 0.1.
 * @type {(number: number, start: number, step: number) => boolean}
 */
function isOnStep(number, start, step) {
  const places = String(step).split('.')[1]?.length ?? 0
  const shifted = (/** @type {number} */ value) => {
    const [digits, exponent] = value.toExponential().split('e')
    return Number(`${digits}e${Number(exponent) + places}`)
  }
  return (shifted(number) - shifted(start)) % shifted(step) === 0
}

/** @type {(wanted: string, data: unknown, options: Options) => never} */
function refuse(wanted, data, options) {
  let shown = typeof data === 'string' ? JSON.stringify(data) : typeof data
  if (typeof data === 'number' || typeof data === 'boolean') shown = String(data)
  throw new ValidationError(`expected ${wanted} but got ${Array.isArray(data) ? 'array' : shown}`, options)
}
