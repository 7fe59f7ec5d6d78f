// `structuredClone`. Values are told apart by their tags, since `instanceof` fails for those of another plugin.

const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError }

/** @param {string} what */
const refusal = what => new DOMException(`${what} cannot be cloned`, 'DataCloneError')

/**
 * @param {any} value
 * @param {Map<object, unknown>} copies
 * @returns {any}
 */
function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') throw refusal(`a ${typeof value}`)
  if (typeof value !== 'object' || value === null) return value
  if (copies.has(value)) return copies.get(value)
  const tag = Object.prototype.toString.call(value).slice(8, -1)
  const copy = shell(value, tag, copies)
  copies.set(value, copy)
  /** @type {(key: string, enumerable: boolean) => void} */
  const carry = (key, enumerable) => {
    Object.defineProperty(copy, key, { value: clone(value[key], copies), enumerable, writable: true, configurable: true })
  }
  if (tag === 'Map') for (const [key, item] of value) copy.set(clone(key, copies), clone(item, copies))
  else if (tag === 'Set') for (const item of value) copy.add(clone(item, copies))
  else if (tag === 'Error') for (const key of ['stack', 'cause'].filter(key => key in value)) carry(key, false)
  else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) for (const key of Object.keys(value)) carry(key, true)
  return copy
}

/**
 * A copy without the parts that may refer back to it.
 * @param {any} value
 * @param {string} tag
 * @param {Map<object, unknown>} copies
 * @returns {any}
 */
function shell(value, tag, copies) {
  if (ArrayBuffer.isView(value)) {
    const View = Reflect.get(globalThis, tag)
    return new View(clone(value.buffer, copies), value.byteOffset, value.byteLength / (View.BYTES_PER_ELEMENT ?? 1))
  }
  switch (tag) {
    case 'Array': return new Array(value.length)
    case 'Map': return new Map()
    case 'Set': return new Set()
    case 'Date': return new Date(value.getTime())
    case 'RegExp': return new RegExp(value.source, value.flags)
    case 'ArrayBuffer': return value.slice(0)
    case 'Boolean': case 'Number': case 'String': case 'BigInt': return Object(value.valueOf())
    case 'DOMException': return new DOMException(value.message, value.name)
    case 'Error': return new (Object.hasOwn(ERRORS, value.name) ? Reflect.get(ERRORS, value.name) : Error)(value.message)
    case 'Promise': case 'WeakMap': case 'WeakSet': case 'WeakRef': case 'Symbol': case 'Generator': throw refusal(`a ${tag}`)
    default: return {}
  }
}

export default () =>
  /**
   * @param {unknown} value
   * @param {{ transfer?: ArrayBuffer[] }} [options]
   */
  function structuredClone(value, options) {
    if (arguments.length === 0) throw new TypeError('structuredClone needs a value')
    const copy = clone(value, new Map())
    for (const buffer of options?.transfer ?? []) buffer.transfer(0)
    return copy
  }
