// `require`, and the instances of one run's CommonJS and JSON files.

import { JSONParse, ObjectKeys, ReflectApply, SyntaxError } from 'host:intrinsics'

/**
 * @typedef {object} Natives
 * @property {(specifier: string, importer: string) => string} locate The name of what is meant.
 * @property {(name: string) => { json?: string, run?: Function, exports?: unknown }} load
 * @property {(pathOrUrl: string | URL) => string} pathOf
 */

/** @typedef {{ id: string, filename: string, path: string, exports: any, loaded: boolean, require: Function }} Module */

export default (/** @type {Natives} */ { locate, load, pathOf }) => {
  /** @type {Record<string, Module>} */
  const cache = { __proto__: /** @type {any} */ (null) }

  /** @param {string} importer */
  function requireFor(importer) {
    const require = (/** @type {string} */ specifier) => exportsOf(locate(specifier, importer))
    require.resolve = (/** @type {string} */ specifier) => {
      const name = locate(specifier, importer)
      return name[0] === '/' ? name : specifier
    }
    require.cache = cache
    return require
  }

  /**
   * @param {string} name
   * @param {Function} [compiled] Its code, if that is at hand.
   */
  function exportsOf(name, compiled) {
    if (name in cache) return cache[name].exports
    const { json, run, exports = {} } = compiled ? { run: compiled } : load(name)
    const path = name.slice(0, name.lastIndexOf('/')) || '/'
    const module = { id: name, filename: name, path, exports, loaded: false, require: requireFor(name) }
    if (json !== undefined) module.exports = parse(json, name)
    // In a cycle, the other file gets what has been exported so far.
    cache[name] = module
    try {
      if (run) ReflectApply(run, exports, [exports, module.require, module, name, path])
    } catch (error) {
      delete cache[name]
      throw error
    }
    module.loaded = true
    return module.exports
  }

  /**
   * @param {string} name
   * @param {Function} [compiled]
   */
  function namespaceOf(name, compiled) {
    const exports = exportsOf(name, compiled)
    /** @type {Record<string, unknown>} */
    const namespace = { __proto__: null }
    const hasNames = compiled && exports !== null && (typeof exports === 'object' || typeof exports === 'function')
    for (const key of hasNames ? ObjectKeys(exports) : []) {
      try {
        namespace[key] = exports[key]
      } catch {
        // A getter that throws must not fail those who import other names.
        namespace[key] = undefined
      }
    }
    namespace.default = exports
    return namespace
  }

  return { namespaceOf, createRequire: (/** @type {string | URL} */ importer) => requireFor(pathOf(importer)) }
}

/**
 * @param {string} json
 * @param {string} name
 */
function parse(json, name) {
  try {
    return JSONParse(json)
  } catch (error) {
    throw new SyntaxError(`${name} is not JSON: ${/** @type {Error} */ (error).message}`)
  }
}
