// `@deepseek-ai/dsh-llm`.

import { Object, Set } from 'host:intrinsics'

/**
 * A frozen copy, with a new id.
 * @param {object} fields
 */
export function createUserMessage(fields) {
  const message = structuredClone({ ...fields, role: 'user', id: crypto.randomUUID() })
  /** @type {Set<object>} */
  const parts = new Set([message])
  for (const part of parts) {
    for (const inner of Object.values(Object.freeze(part))) if (typeof inner === 'object' && inner !== null) parts.add(inner)
  }
  return message
}
