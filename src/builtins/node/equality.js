// Deep equality, for `assert` and `util`.

import { Array, ArrayBuffer, Error, Map, Object, Reflect, Set, String } from 'host:intrinsics'
import { compare } from './encodings.rs'
import { BOXES } from './types.js'
import { kindOf } from './values.rs'

/** @typedef {(left: unknown, right: unknown) => boolean} Same */

/** @type {(left: unknown, right: unknown, isStrict: boolean) => boolean} */
export function isDeepEqual(left, right, isStrict) {
  /**
   * The pairs that are being compared further up, which are taken to be equal.
   * @type {Map<object, Set<object>>}
   */
  const pairs = new Map()

  /** @type {(one: any, other: any) => boolean} */
  function same(one, other) {
    if (Object.is(one, other)) return true
    if (!isObject(one) || !isObject(other)) return !isStrict && !isObject(one) && !isObject(other) && one == other
    const partners = pairs.get(one) ?? new Set()
    if (partners.has(other)) return true
    pairs.set(one, partners.add(other))
    const isSame = (!isStrict || Object.getPrototypeOf(one) === Object.getPrototypeOf(other))
      && sameInside(one, other, same, isStrict) && sameProperties(one, other, same, isStrict)
    partners.delete(other)
    return isSame
  }
  return same(left, right)
}

/** @type {(value: unknown) => boolean} */
const isObject = value => typeof value === 'object' && value !== null

/** @type {(one: any, other: any, same: Same, isStrict: boolean) => boolean} */
function sameInside(one, other, same, isStrict) {
  const tagOf = (/** @type {unknown} */ value) => Object.prototype.toString.call(value)
  if (tagOf(one) !== tagOf(other)) return false
  if (Array.isArray(one)) return one.length === other.length
  const kind = kindOf(one)
  if (kind !== kindOf(other) && ![kind, kindOf(other)].includes('Object')) return false
  if (!isStrict && kind.startsWith('Float')) return one.length === other.length && one.every((/** @type {number} */ item, /** @type {number} */ at) => item === other[at])
  if (ArrayBuffer.isView(one) || kind.endsWith('ArrayBuffer')) return compare(one, other) === 0
  if (BOXES.includes(kind) || kind === 'Date') return Object.is(one.valueOf(), other.valueOf())
  if (one instanceof Error) return ['name', 'message', 'cause', 'errors'].every(key => same(Reflect.get(one, key), other[key]))
  if (tagOf(one) === '[object URL]') return one.href === other.href
  if (kind === 'RegExp') return String(one) === String(other) && one.lastIndex === other.lastIndex
  if (kind === 'Set' || kind === 'Map') return one.size === other.size && sameEntries(one, other, same)
  return !['WeakMap', 'WeakSet', 'Promise'].includes(kind)
}

/**
 * A set is taken as a map from each item to itself.
 * @type {(one: Map<unknown, unknown>, other: Map<unknown, unknown>, same: Same) => boolean}
 */
function sameEntries(one, other, same) {
  const unmatched = new Map(other.entries())
  const rest = [...one.entries()].filter(([key, value]) => !(unmatched.has(key) && same(value, unmatched.get(key)) && unmatched.delete(key)))
  return rest.every(([key, value]) => {
    for (const [otherKey, otherValue] of unmatched) {
      if (same(key, otherKey) && same(value, otherValue)) return unmatched.delete(otherKey)
    }
    return false
  })
}

/** @type {(one: any, other: any, same: Same, isStrict: boolean) => boolean} */
function sameProperties(one, other, same, isStrict) {
  // Listing the keys of a typed array would cost far more than comparing its bytes has.
  if (ArrayBuffer.isView(one)) return true
  /** @type {(object: object, key: PropertyKey) => boolean} */
  const has = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key)
  const keysOf = (/** @type {object} */ object) => isStrict ? Reflect.ownKeys(object).filter(key => has(object, key)) : Object.keys(object)
  const keys = keysOf(one)
  return keys.length === keysOf(other).length && keys.every(key => has(other, key) && same(one[key], other[key]))
}
