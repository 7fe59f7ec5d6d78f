// `@deepseek-ai/schemastery`: the builder. A schema is a function that checks a value, with its node's fields on it.

import { Boolean, Date, Function, Map, Number, Object, RegExp, String, Symbol, TypeError } from 'host:intrinsics'
import { CHECKS, ValidationError, check, simplified } from './schema-check.js'
import { built, notation, relinked, toEnvelope } from './schema-text.js'

/** @typedef {import('./schema-text.js').Node} Node */

/** The mark by which copies of the library know one another's schemas. */
const IS_SCHEMA = Symbol.for('schemastery')
/** @type {Map<unknown, string>} */
const TYPES_OF_CLASSES = new Map(Object.entries({ string: String, number: Number, boolean: Boolean, function: Function }).map(([type, Kind]) => [Kind, type]))

let nextUid = 0

/** It takes a node's fields, or an envelope. */
const Schema = /** @type {OldStyleClass} */ (/** @type {Unchecked} */ (function Schema(fields) {
  return fields.refs ? fromEnvelope(fields) : create(fields)
}))

/** @type {(fields: Node) => any} */
function create(fields) {
  // No arrow function, since a schema may be called with `new`.
  /** @type {Unchecked} */
  const schema = function (data, options = {}) { return check(data, schema, options) }
  Object.setPrototypeOf(schema, Schema.prototype)
  Object.defineProperty(schema, 'uid', { value: nextUid++ })
  return Object.assign(schema, fields, { meta: { ...fields.meta } })
}

/** @param {{ uid: number, refs: Record<string, Node> }} envelope */
function fromEnvelope({ uid, refs }) {
  const schemas = new Map(Object.entries(refs).map(([id, node]) => [id, create(node)]))
  for (const schema of schemas.values()) {
    Object.assign(schema, relinked(schema, id => schemas.get(String(id))))
    if (typeof schema.callback === 'string') schema.callback = Function(`return (${schema.callback})`)()
  }
  return schemas.get(String(uid))
}

/** @type {(schema: Node, meta: object) => any} */
const withMeta = (schema, meta) => create({ ...schema, meta: { ...schema.meta, ...meta } })

/** @type {(schema: Node, text: string, type: string) => any} */
const withBadge = (schema, text, type) => withMeta(schema, { badges: [...schema.meta.badges ?? [], { text, type }] })

/** @type {Methods} */
const methods = {
  toJSON() { return toEnvelope(this) },
  /** @type {Unchecked} */
  toString(isOperand) { return notation(this, isOperand) },
  simplify(value) { return simplified(value, this) },
  extra(key, value) { return withMeta(this, { [key]: value }) },
  role(role, extra) { return withMeta(this, { role, extra }) },
  pattern({ source, flags }) { return withMeta(this, { pattern: { source, flags } }) },
  deprecated() { return withBadge(this, 'deprecated', 'danger') },
  experimental() { return withBadge(this, 'experimental', 'warning') },

  set(key, field) {
    this.dict[key] = field
    return this
  },

  push(member) {
    this.list.push(member)
    return this
  },

  /** Gives the schema and the fields of an object a description for each locale. */
  i18n(messages) {
    const locales = Object.entries(messages)
    const texts = locales.map(([locale, entry]) => [locale, typeof entry === 'string' ? entry : entry?.$description ?? entry?.$desc])
    const { description: known } = this.meta
    const description = { ...typeof known === 'string' ? { '': known } : known, ...Object.fromEntries(texts.filter(([, text]) => text)) }
    const schema = withMeta(this, Object.keys(description).length > 0 ? { description } : {})
    if (!this.dict) return schema
    const about = (/** @type {string} */ key) => Object.fromEntries(locales.map(([locale, entry]) => [locale, (entry?.$value ?? entry?.$inner)?.[key] ?? entry?.[key]]))
    schema.dict = Object.fromEntries(Object.keys(this.dict).map(key => [key, this.dict[key].i18n(about(key))]))
    return schema
  },
}
for (const key of ['default', 'description', 'comment', 'link', 'min', 'max', 'step']) {
  methods[key] = function (value) { return withMeta(this, { [key]: value }) }
}
for (const key of ['required', 'loose', 'hidden', 'disabled', 'collapse']) {
  methods[key] = function (isOn = true) { return withMeta(this, { [key]: isOn }) }
}

Schema.prototype = Object.assign(Object.create(Function.prototype), methods, { [IS_SCHEMA]: true })
Object.defineProperty(Schema.prototype, '~standard', {
  get() {
    const validate = (/** @type {unknown} */ data) => {
      try {
        return { value: check(data, this, {}) }
      } catch (error) {
        if (error instanceof ValidationError) return { issues: [{ message: error.message, path: error.options.path }] }
        throw error
      }
    }
    return { version: 1, vendor: 'schemastery', validate }
  },
})

/** @type {Unchecked} */
function from(source) {
  if (source === undefined || source === null) return Schema.any()
  if (source[IS_SCHEMA]) return source
  if (['string', 'number', 'boolean'].includes(typeof source)) return Schema.const(source).required()
  if (typeof source !== 'function') throw new TypeError(`no schema can be made of this ${typeof source}`)
  const type = TYPES_OF_CLASSES.get(source)
  return (type ? create({ type }) : Schema.is(source)).required()
}

/**
 * An instance, or text from which `parse` makes one.
 * @type {(Kind: Function, text: unknown, parse: (text: string, options: object) => unknown) => unknown}
 */
const instanceOrText = (Kind, text, parse) => Schema.union([Schema.is(Kind), Schema.transform(text, parse, true)])

/** @type {Methods} */
const builders = {
  from,
  const: value => create({ type: 'const', value }),
  is: constructor => create({ type: 'is', constructor }),
  natural: () => Schema.number().step(1).min(0),
  percent: () => Schema.number().step(0.01).min(0).max(1).role('slider'),
  array: inner => create({ type: 'array', meta: { default: [] }, inner: from(inner) }),
  dict: (inner, keys) => create({ type: 'dict', meta: { default: {} }, inner: from(inner), sKey: keys ?? Schema.string() }),
  tuple: list => create(relinked({ type: 'tuple', meta: { default: [] }, list }, from)),
  object: (dict = {}) => create(relinked({ type: 'object', meta: { default: {} }, dict }, from)),
  union: list => create(relinked({ type: 'union', list }, from)),
  intersect: list => create(relinked({ type: 'intersect', list }, from)),
  transform: (inner, callback, preserve) => create({ type: 'transform', inner: from(inner), callback, preserve }),

  lazy(builder) {
    // The copies that modifiers make must stand for one schema, or a recursive one would never end.
    const shared = { builder, meta: {} }
    return create({ type: 'lazy', builder: () => built(shared) })
  },

  bitset(names) {
    const bits = Object.fromEntries(Object.entries(names).filter(([, bit]) => typeof bit === 'number'))
    return create({ type: 'bitset', meta: { default: 0 }, bits })
  },

  date: () => instanceOrText(Date, Schema.string().role('datetime'), (text, options) => {
    if (Number.isNaN(Date.parse(text))) throw new ValidationError(`"${text}" is not a date`, options)
    return new Date(text)
  }),
  regExp: (flag = '') => instanceOrText(RegExp, Schema.string().role('regexp', { flag }), text => new RegExp(text, flag)),

  resolve: (data, schema, options = {}, isExact = false) => [schema ? check(data, schema, options, isExact) : data],
  extend(type, resolve) { CHECKS[type] = (...args) => resolve(...args)[0] },
}
for (const type of ['any', 'never', 'string', 'number', 'boolean', 'function']) builders[type] = () => create({ type })

export default Object.assign(Schema, builders, { ValidationError })
