// `util.inspect`.

import { Array, Boolean, Error, Function, Map, Number, Object, Reflect, String, Symbol, Uint8Array } from 'host:intrinsics'
import { decode } from './encodings.rs'
import { COLORS, layOut, paint, quote } from './inspect-layout.js'
import { BOXES, TYPED_ARRAYS } from './types.js'
import { kindOf, outcomeOf } from './values.rs'

const CUSTOM = Symbol.for('nodejs.util.inspect.custom')
/** @type {Record<string, string>} */
const STYLES = {
  special: 'cyan', number: 'yellow', bigint: 'yellow', boolean: 'yellow', undefined: 'grey', null: 'bold', string: 'green',
  symbol: 'green', date: 'magenta', regexp: 'red',
}
const defaultOptions = {
  showHidden: false, depth: 2, colors: false, customInspect: true, maxArrayLength: 100, maxStringLength: 10000,
  breakLength: 80, compact: 3, sorted: false, getters: false,
}

/** @type {Unchecked} */
export function inspect(value, given, depth, colors) {
  const options = { ...defaultOptions, ...typeof given === 'object' ? given : { showHidden: Boolean(given), colors } }
  if (depth !== undefined) options.depth = depth
  for (const bound of ['depth', 'maxArrayLength', 'maxStringLength']) options[bound] ??= options[bound] === null ? Infinity : Reflect.get(defaultOptions, bound)
  return new Inspection(options).show(value, 0)
}
Object.assign(inspect, { custom: CUSTOM, defaultOptions, colors: COLORS, styles: STYLES })

/**
 * What an object shows besides its properties. One without a `list` is only its `label` unless it has properties.
 * @typedef {{ label: string, list?: () => string[], isArray?: boolean }} Look
 */

class Inspection {
  /** @type {object[]} The objects that the one in hand lies within. */
  #within = []
  /** @type {Map<object, number>} Those that lie within themselves, numbered. */
  #circular = new Map()
  /** The level of the object that was opened last. */
  #lastLevel = 0
  #options

  /** @param {Record<string, any>} options */
  constructor(options) { this.#options = options }

  /** @type {(value: any, level: number) => string} */
  show(value, level) {
    if (Object(value) !== value) return this.#primitive(value, level)
    const { customInspect, depth } = this.#options
    const custom = customInspect && value[CUSTOM]
    if (typeof custom === 'function' && value.constructor?.prototype !== value) {
      const options = { ...this.#options, stylize: this.#style }
      const shown = custom.call(value, depth - level, options, inspect)
      if (typeof shown === 'string') return indented(shown, level)
      if (shown !== value) return this.show(shown, level)
    }
    if (!this.#within.includes(value)) return this.#object(value, level)
    if (!this.#circular.has(value)) this.#circular.set(value, this.#circular.size + 1)
    return this.#style(`[Circular *${this.#circular.get(value)}]`, 'special')
  }

  /** @type {(text: string, role: string) => string} */
  #style = (text, role) => this.#options.colors && STYLES[role] ? paint(text, STYLES[role]) : text

  /** @type {(value: any, level: number) => string} */
  #primitive(value, level) {
    if (typeof value === 'bigint') return this.#style(`${value}n`, 'bigint')
    if (typeof value !== 'string') return this.#style(Object.is(value, -0) ? '-0' : String(value), value === null ? 'null' : typeof value)
    const { maxStringLength, breakLength, compact } = this.#options
    const text = value.slice(0, maxStringLength)
    const isLong = compact !== true && text.length > Math.max(16, breakLength - level * 2 - 4)
    const lines = (isLong ? text.split(/(?<=\n)/) : [text]).map(line => this.#style(quote(line), 'string'))
    return lines.join(` +\n${'  '.repeat(level + 1)}`) + (text.length < value.length ? more(value.length - text.length, 'character') : '')
  }

  /** @type {(value: any, level: number) => string} */
  #object(value, level) {
    const { depth, sorted } = this.#options
    const kind = Array.isArray(value) ? 'Array' : kindOf(value)
    const { label, list, isArray } = this.#look(value, kind, level)
    const keys = this.#keysOf(value, kind, label)
    const open = label + (label && ' ') + (isArray ? '[' : '{')
    const close = isArray ? ']' : '}'
    if (keys.length === 0 && !list) return label
    if (keys.length === 0 && (list === NOTHING || (isArray ? value.length : value.size) === 0)) return open + close
    if (level > depth) return this.#style(`[${nameOf(value, kind).replace(/^\[|]$/g, '')}]`, 'special')

    this.#within.push(value)
    this.#lastLevel = level
    const items = list?.() ?? []
    const properties = keys.map(key => `${this.#key(value, key)}: ${this.#property(value, key, level)}`)
    this.#within.pop()
    const parts = [...items, ...properties]
    const order = sorted === true ? undefined : sorted
    if (sorted && !isArray) parts.sort(order)
    const isNumeric = isArray && parts.every((_, index) => ['number', 'bigint'].includes(typeof value[index]))
    const mark = this.#circular.has(value) ? `${this.#style(`<ref *${this.#circular.get(value)}>`, 'special')} ` : ''
    const shape = { open: mark + open, close, parts, items: isArray ? items.length : undefined, isNumeric, height: this.#lastLevel - level }
    return layOut(shape, level * 2, this.#options)
  }

  /** @type {(value: any, kind: string, level: number) => Look} */
  #look(value, kind, level) {
    const name = nameOf(value, kind)
    const inner = (/** @type {unknown} */ item) => this.show(item, level + 1)
    if (kind === 'Array' || kind === 'Arguments' || TYPED_ARRAYS.includes(kind)) {
      const label = kind === 'Arguments' ? '[Arguments]' : nameOf(value, kind, `(${value.length})`)
      return { label: name === 'Array' ? '' : label, isArray: true, list: () => this.#items(value, level) }
    }
    if (kind === 'Set' || kind === 'Map') {
      const show = kind === 'Set' ? inner : (/** @type {unknown[]} */ [key, item]) => `${inner(key)} => ${inner(item)}`
      return { label: nameOf(value, kind, `(${value.size})`), list: () => this.#first(value, value.size, show) }
    }
    if (typeof value === 'function') return { label: this.#style(functionLabel(value, kind), 'special') }
    if (value instanceof Error) return { label: indented(errorLabel(value), level) }
    if (kind === 'RegExp') return { label: this.#style(String(value), 'regexp') }
    if (kind === 'Date') return { label: this.#style(Number.isNaN(value.getTime()) ? 'Invalid Date' : value.toISOString(), 'date') }
    if (BOXES.includes(kind)) return { label: `[${kind}: ${this.#primitive(value.valueOf(), level)}]` }
    if (kind === 'WeakMap' || kind === 'WeakSet') return { label: name, list: () => [this.#style('<items unknown>', 'special')] }
    if (kind === 'Promise') {
      const outcome = outcomeOf(value)
      const mark = outcome?.isRejected ? `${this.#style('<rejected>', 'special')} ` : ''
      return { label: name, list: () => [outcome ? mark + inner(outcome.value) : this.#style('<pending>', 'special')] }
    }
    if (kind.endsWith('ArrayBuffer')) {
      const bytes = new Uint8Array(value).subarray(0, this.#options.maxArrayLength)
      const rest = bytes.length < value.byteLength ? ` ${more(value.byteLength - bytes.length, 'byte')}` : ''
      const contents = decode(bytes, 'hex').replace(/..(?!$)/g, '$& ') + rest
      return { label: name, list: () => [`[Uint8Contents]: <${contents}>`, `[byteLength]: ${inner(value.byteLength)}`] }
    }
    if (name === 'URL') return { label: name, list: () => [`href: ${inner(value.href)}`] }
    return { label: name === 'Object' ? '' : name, list: NOTHING }
  }

  /** @type {(items: Iterable<any>, count: number, show: (item: any) => string) => string[]} */
  #first(items, count, show) {
    const parts = []
    for (const item of items) {
      if (parts.length >= this.#options.maxArrayLength) return [...parts, more(count - parts.length, 'item')]
      parts.push(show(item))
    }
    return parts
  }

  /** @type {(list: any, level: number) => string[]} */
  #items(list, level) {
    const parts = []
    let index = 0
    /** @type {number[] | undefined} */
    let present
    while (index < list.length && parts.length < this.#options.maxArrayLength) {
      if (Object.hasOwn(list, index)) {
        parts.push(this.#property(list, index++, level))
        continue
      }
      present ??= Object.keys(list).filter(isIndex).map(Number).reverse()
      while (/** @type {number} */ (present.at(-1)) < index) present.pop()
      const holes = (present.at(-1) ?? list.length) - index
      parts.push(this.#style(`<${holes} empty item${holes > 1 ? 's' : ''}>`, 'undefined'))
      index += holes
    }
    return index < list.length ? [...parts, more(list.length - index, 'item')] : parts
  }

  /** @type {(value: any, kind: string, label: string) => (string | symbol)[]} */
  #keysOf(value, kind, label) {
    if (TYPED_ARRAYS.includes(kind)) return []
    let keys = Reflect.ownKeys(value).filter(key => this.#options.showHidden || isEnumerable(value, key))
    if (['Array', 'Arguments', 'String'].includes(kind)) keys = keys.filter(key => !isIndex(key))
    if (!(value instanceof Error)) return keys
    const isInLabel = (/** @type {any} */ key) => ['name', 'message', 'stack'].includes(key) && label.includes(Reflect.get(value, key))
    return [...keys.filter(key => !isInLabel(key)), ...['cause', 'errors'].filter(key => Object.hasOwn(value, key) && !keys.includes(key))]
  }

  /** @type {(value: object, key: string | symbol) => string} */
  #key(value, key) {
    if (!isEnumerable(value, key)) return `[${String(key)}]`
    if (typeof key === 'symbol') return this.#style(String(key), 'symbol')
    if (key === '__proto__') return "['__proto__']"
    return /^[a-zA-Z_]\w*$/.test(key) ? key : this.#style(quote(key), 'string')
  }

  /** @type {(owner: any, key: PropertyKey, level: number) => string} */
  #property(owner, key, level) {
    const { get, set, value } = Object.getOwnPropertyDescriptor(owner, key) ?? {}
    if (!get && !set) return this.show(value, level + 1)
    const kinds = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/')
    if (!get || !this.#options.getters) return this.#style(`[${kinds}]`, 'special')
    const current = owner[key]
    const shown = this.show(current, level + 1)
    return Object(current) === current ? `[${kinds}] ${shown}` : `[${kinds}: ${shown}]`
  }
}

const NOTHING = () => []

/** @type {(count: number, noun: string) => string} */
const more = (count, noun) => `... ${count} more ${noun}${count > 1 ? 's' : ''}`

/** @type {(text: string, level: number) => string} */
const indented = (text, level) => text.replaceAll('\n', `\n${'  '.repeat(level)}`)

/** @type {(key: string | symbol) => boolean} */
const isIndex = key => typeof key === 'string' && /^(0|[1-9]\d*)$/.test(key)

/** @type {(value: object, key: PropertyKey) => boolean} */
const isEnumerable = (value, key) => Object.prototype.propertyIsEnumerable.call(value, key)

/** @type {(value: any, kind: string, size?: string) => string} */
function nameOf(value, kind, size = '') {
  let name
  for (let holder = Object.getPrototypeOf(value); holder && !name; holder = Object.getPrototypeOf(holder)) {
    name = Object.hasOwn(holder, 'constructor') ? holder.constructor?.name : undefined
  }
  const tag = value[Symbol.toStringTag]
  const hasTag = typeof tag === 'string' && tag !== '' && tag !== name && !isEnumerable(value, Symbol.toStringTag)
  if (!name) return `[${hasTag && tag === 'Module' ? tag : kind}${size}: null prototype]`
  return `${name}${size}${hasTag ? ` [${tag}]` : ''}`
}

/** @type {(callable: Function, kind: string) => string} */
function functionLabel(callable, kind) {
  if (/^class[\s{]/.test(Function.prototype.toString.call(callable))) {
    const parent = Object.getPrototypeOf(callable)?.name
    return `[class ${callable.name || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`
  }
  return `[${kind.endsWith('Function') ? kind : 'Function'}${callable.name ? `: ${callable.name}` : ' (anonymous)'}]`
}

/** @param {Error} error */
function errorLabel(error) {
  const name = error.name === 'Error' && error.constructor.name.endsWith('Error') ? error.constructor.name : error.name
  const heading = error.message ? `${name}: ${error.message}` : String(name)
  // This engine's stacks have no heading.
  const stack = typeof error.stack === 'string' ? error.stack.trimEnd() : ''
  const whole = /^\s+at /.test(stack) ? `${heading}\n${stack}` : stack || heading
  return whole.includes('\n    at ') ? whole : `[${whole}]`
}
