// A schema as text: its type in TypeScript's notation, and the envelope that `settings` reads.

import { JSON, Object, Set, String } from 'host:intrinsics'

/** @typedef {Record<string, any>} Node */

/** @type {(schema: Node, isOperand?: boolean) => string} */
export function notation(schema, isOperand = false) {
  /** @type {(separator: string, areOperands?: boolean) => string} */
  const listed = (separator, areOperands) => schema.list.map((/** @type {Node} */ member) => notation(member, areOperands)).join(separator)
  switch (schema.type) {
    case 'any': case 'never': case 'string': case 'number': case 'boolean': case 'bitset': case 'function': return schema.type
    case 'const': return typeof schema.value === 'string' ? JSON.stringify(schema.value) : String(schema.value)
    case 'is': return schema.constructor.name ?? schema.constructor
    case 'array': return `${notation(schema.inner, true)}[]`
    case 'dict': return `{ [key: ${notation(schema.sKey)}]: ${notation(schema.inner)} }`
    case 'tuple': return `[${listed(', ')}]`
    case 'union': return isOperand ? `(${listed(' | ')})` : listed(' | ')
    case 'intersect': return listed(' & ', true)
    case 'transform': return notation(schema.inner, isOperand)
    case 'object': {
      const fields = Object.entries(schema.dict).map(([key, field]) => `${key}${field.meta.required ? '' : '?'}: ${notation(field)}`)
      return fields.length > 0 ? `{ ${fields.join(', ')} }` : '{}'
    }
    default: return `Schema<${schema.type}>`
  }
}

/** @param {Node} root */
export function toEnvelope(root) {
  const reached = new Set([root])
  /** @type {Record<number, Node>} */
  const refs = {}
  for (const schema of reached) {
    const node = relinked(schema.type === 'lazy' ? { ...schema, inner: built(schema) } : schema, child => {
      reached.add(child)
      return child.uid
    })
    if (node.callback) node.callback = String(node.callback)
    if (schema.type === 'is') Object.assign(node, { constructor: notation(schema) })
    refs[schema.uid] = JSON.parse(JSON.stringify(node))
  }
  return { uid: root.uid, refs }
}

/**
 * A copy of a node's fields, with each child replaced.
 * @type {(node: Node, replace: (child: any) => any) => Node}
 */
export function relinked(node, replace) {
  const copy = { ...node }
  for (const key of ['inner', 'sKey']) if (node[key] !== undefined) copy[key] = replace(node[key])
  if (node.list) copy.list = node.list.map((/** @type {unknown} */ child) => replace(child))
  if (node.dict) copy.dict = Object.fromEntries(Object.entries(node.dict).map(([key, child]) => [key, replace(child)]))
  return copy
}

/**
 * What a lazy schema stands for.
 * @param {Node} lazy
 */
export function built(lazy) {
  if (!lazy.inner) {
    lazy.inner = lazy.builder()
    lazy.inner.meta = { ...lazy.meta, ...lazy.inner.meta }
  }
  return lazy.inner
}
