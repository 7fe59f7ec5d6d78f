// `node:util`.

import { Array, Error, Number, Object, Promise, Reflect, Symbol } from 'host:intrinsics'
import { importScript } from './catalog.rs'
import { isDeepEqual } from './equality.js'
import { errno, meaningOf } from './errno.rs'
import { coded, needFunction, needInteger, needString, onAbort, wrongValue } from './errors.js'
import { formatWithOptions } from './format.js'
import { COLORS, paint, withoutTerminalCodes } from './inspect-layout.js'
import { inspect } from './inspect.js'
import { complete } from './missing.js'
import { log } from './system.rs'
import types from './types.js'

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom')

/** @type {Methods} */
const functions = {
  inspect,
  formatWithOptions,
  format: (...values) => formatWithOptions({}, ...values),
  isArray: Array.isArray,
  isDeepStrictEqual: (left, right) => isDeepEqual(left, right, true),
  stripVTControlCharacters: text => withoutTerminalCodes(needString(text, 'the text')),
  toUSVString: text => `${text}`.toWellFormed(),
  parseArgs: config => importScript('node/parse-args.js').parseArgs(config),
  aborted: signal => new Promise(resolve => onAbort(signal, () => resolve(undefined))),
  getSystemErrorMessage: number => meaningOf(-needInteger(number, 'the error', -4096, -1)),
  // A plugin's environment has no `NODE_DEBUG` to turn one on.
  debuglog: () => Object.assign(() => {}, { enabled: false }),

  getSystemErrorName(number) {
    needInteger(number, 'the error', Number.MIN_SAFE_INTEGER, -1)
    return Object.keys(errno).find(name => errno[name] === -number) ?? `Unknown system error ${number}`
  },

  promisify(original) {
    const own = Reflect.get(needFunction(original, 'the function'), PROMISIFIED)
    if (own) return needFunction(own, 'promisify.custom')
    /** @type {Unchecked} */
    const promisified = function (...args) {
      return new Promise((resolve, reject) => {
        original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) => error ? reject(error) : resolve(value))
      })
    }
    return Object.defineProperties(promisified, { name: { value: original.name }, [PROMISIFIED]: { value: promisified } })
  },

  callbackify(original) {
    needFunction(original, 'the function')
    return /** @type {Unchecked} */ (function (...args) {
      const callback = needFunction(args.pop(), 'the callback').bind(this)
      const falsy = (/** @type {unknown} */ reason) =>
        Object.assign(coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'the promise was rejected with a falsy value'), { reason })
      original.apply(this, args).then((/** @type {unknown} */ value) => callback(null, value), (/** @type {unknown} */ reason) => callback(reason || falsy(reason)))
    })
  },

  inherits(Child, Parent) {
    Object.setPrototypeOf(needFunction(Child, 'the class').prototype, needFunction(Parent, 'its parent').prototype)
    Object.defineProperty(Child, 'super_', { value: Parent, writable: true, configurable: true })
  },

  deprecate(original, message) {
    let hasWarned = false
    /** @type {Unchecked} */
    const deprecated = function (...args) {
      if (!hasWarned) log(true, `DeprecationWarning: ${message}`)
      hasWarned = true
      return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args)
    }
    return Object.assign(deprecated, { prototype: original.prototype })
  },

  styleText(given, text, { validateStream = true } = {}) {
    needString(text, 'the text')
    const styles = [given].flat().filter(style => style !== 'none')
    for (const style of styles) if (!Object.hasOwn(COLORS, style)) throw wrongValue('the format', 'one of inspect.colors', style)
    // No stream of a plugin is a terminal.
    return validateStream ? text : styles.reduceRight(paint, text)
  },
}
Object.assign(functions.promisify, { custom: PROMISIFIED })

export default complete('util', { ...functions, debug: functions.debuglog, types, TextEncoder, TextDecoder })
