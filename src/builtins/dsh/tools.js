// `@deepseek-ai/dsh-tools`.

import { Array, Error, Number, Object, Set } from 'host:intrinsics'

/**
 * A plain definition whose schemas are JSON Schema. `ctx.tools.register` checks it, and then every call's arguments.
 * @param {Record<string, any>} definition
 */
export function defineTool(definition) {
  const { name, parameters, output, timeoutMs } = definition
  if (timeoutMs !== undefined && !(Number.isFinite(timeoutMs) && timeoutMs > 0)) {
    throw new Error(`the tool ${name} is refused: timeoutMs must be a positive number`)
  }
  const isMap = isObject(parameters) && Object.values(parameters).every(node => typeof node?.type === 'string' || node?.oneOf)
  return {
    ...definition,
    ...isMap && { parameters: toJsonSchema({ type: 'object', properties: parameters }) },
    ...output?.schema && { output: { ...output, schema: toJsonSchema(output.schema) } },
  }
}

/**
 * Rewrites `required: true` and `type: 'json'`. What is malformed is passed on, for `register` to name.
 * @type {(node: any) => any}
 */
function toJsonSchema(node) {
  if (!isObject(node)) return node
  const schema = { ...node }
  if (typeof node.required === 'boolean') delete schema.required
  if (node.type === 'json') delete schema.type
  if (node.items) schema.items = toJsonSchema(node.items)
  if (Array.isArray(node.oneOf)) schema.oneOf = node.oneOf.map(toJsonSchema)
  if (isObject(node.properties)) {
    const members = Object.entries(node.properties)
    schema.properties = Object.fromEntries(members.map(([key, member]) => [key, toJsonSchema(member)]))
    const required = members.filter(([, member]) => member?.required === true).map(([key]) => key)
    if (required.length > 0) schema.required = [...new Set([...schema.required ?? [], ...required])]
  }
  return schema
}

/** @type {(value: unknown) => boolean} */
const isObject = value => typeof value === 'object' && value !== null && !Array.isArray(value)
