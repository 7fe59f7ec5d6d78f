// Stand-ins for what the host lacks of Node's modules: each can be imported, and throws when it is called.

import { Error, JSON, Object, Reflect } from 'host:intrinsics'
import { exportsOf } from './catalog.rs'
import { coded, unsupported } from './errors.js'

/**
 * A whole module.
 * @param {string} name
 * @param {string} [grant] The one that the run lacks, if that is the reason.
 */
export function standIn(name, grant) {
  const isFunction = exportsOf(`node:${name}`)?.startsWith('()')
  const module = complete(name, isFunction ? refusing(name, name, grant) : {}, grant)
  if (exportsOf(`node:${name}/promises`) !== undefined) module.promises = standIn(`${name}/promises`, grant)
  return module
}

/**
 * Adds the exports that `module` lacks.
 * @param {string} name
 * @param {any} module
 * @param {string} [grant]
 */
export function complete(name, module, grant) {
  for (const entry of exportsOf(`node:${name}`)?.split(' ') ?? []) {
    const [key, json] = entry.split('=', 2)
    if (key === '()' || key === '' || key in module) continue
    if (json === undefined) module[key] = refusing(key, `${name}.${key}`, grant)
    else if (json === 'global') module[key] = globalOr(key, `${name}.${key}`)
    else module[key] = JSON.parse(entry.slice(key.length + 1))
  }
  return module
}

/** @type {(key: string, fullName: string) => any} */
export const globalOr = (key, fullName) => Reflect.get(globalThis, key) ?? refusing(key, fullName)

/**
 * It is no arrow function, so that a class can extend it.
 * @type {(key: string, fullName: string, grant?: string) => Unchecked}
 */
export function refusing(key, fullName, grant) {
  return Object.defineProperty(function () {
    if (grant) throw coded(Error, 'ERR_ACCESS_DENIED', `node:${fullName} needs the operator's --allow ${grant}`)
    throw unsupported(`node:${fullName}`)
  }, 'name', { value: key })
}
