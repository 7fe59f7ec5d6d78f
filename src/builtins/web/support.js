// What the web's classes share. None of it uses a method that a plugin could have replaced.

import {
  Promise, PromisePrototypeThen, ReflectApply, ReflectDefineProperty, SymbolToStringTag, TypeError,
} from 'host:intrinsics'

/** The first argument of a constructor that scripts may not call. */
export const HOST_ONLY = {}

export const ignore = () => {}

/** @type {(key: unknown) => void} */
export function checkHostOnly(key) {
  if (key !== HOST_ONLY) throw codedError('Illegal constructor', 'ERR_ILLEGAL_CONSTRUCTOR')
}

/** @type {(message: string, code: string, Class?: new (message: string) => Error) => Error} With one of Node's codes. */
export function codedError(message, code, Class = TypeError) {
  const error = new Class(message)
  ReflectDefineProperty(error, 'code', { value: code, enumerable: true, writable: true, configurable: true })
  return error
}

/** @type {(message: string) => Error} */
export const invalidState = message => codedError(`Invalid state: ${message}`, 'ERR_INVALID_STATE')

/** @type {(message: string) => Error} */
export const invalidType = message => codedError(message, 'ERR_INVALID_ARG_TYPE')

/**
 * @param {any} value
 * @returns {value is Record<PropertyKey, any>}
 */
export const isObject = value => (typeof value === 'object' && value !== null) || typeof value === 'function'

/** @type {(value: any) => unknown} The name of its class, which holds for another plugin's value too. */
export const tagOf = value => isObject(value) ? value[SymbolToStringTag] : undefined

/** @type {(...classes: Function[]) => void} Gives instances the tag that `Object.prototype.toString` shows. */
export function tagClasses(...classes) {
  for (let index = 0; index < classes.length; index++) {
    ReflectDefineProperty(classes[index].prototype, SymbolToStringTag, { value: classes[index].name, configurable: true })
  }
}

/** @type {<Item>(items: Item[], keeps: (item: Item) => unknown) => Item[]} */
export function filter(items, keeps) {
  /** @type {any[]} */
  const kept = []
  for (let index = 0; index < items.length; index++) {
    if (keeps(items[index])) kept[kept.length] = items[index]
  }
  return kept
}

/** @type {(items: unknown[], wanted: unknown) => boolean} */
export const includes = (items, wanted) => filter(items, item => item === wanted).length > 0

/** @type {(promise: Promise<any>, onValue?: (value: any) => any, onError?: (error: any) => any) => Promise<any>} */
export const upon = (promise, onValue, onError) => ReflectApply(PromisePrototypeThen, promise, [onValue, onError])

/** @type {(method: Function | undefined, self: unknown, ...args: unknown[]) => Promise<any>} It never throws. */
export const attempt = (method, self, ...args) => new Promise(resolve => resolve(method && ReflectApply(method, self, args)))
