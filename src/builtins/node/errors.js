// Errors with Node's classes and codes, and the checks of arguments that throw them.
/// <reference path="./unchecked.d.ts" />

import { Error, JSON, Number, Object, RangeError, String, TypeError, queueMicrotask } from 'host:intrinsics'

/** @type {(Kind: ErrorConstructor, code: string, message: string) => Error & Record<string, any>} */
export const coded = (Kind, code, message) => Object.assign(new Kind(message), { code })

/** @type {(name: string, wanted: string, given: unknown) => Error} */
export const wrongType = (name, wanted, given) =>
  coded(TypeError, 'ERR_INVALID_ARG_TYPE', `${name} must be ${wanted}, not ${glimpse(given)}`)

/** @type {(name: string, wanted: string, given: unknown) => Error} */
export const wrongValue = (name, wanted, given) =>
  coded(TypeError, 'ERR_INVALID_ARG_VALUE', `${name} must be ${wanted}, not ${glimpse(given)}`)

/** @type {(name: string, wanted: string, given: unknown) => Error} */
export const outOfRange = (name, wanted, given) =>
  coded(RangeError, 'ERR_OUT_OF_RANGE', `${name} must be ${wanted}, not ${glimpse(given)}`)

/** @type {(name: string) => Error} */
export const unsupported = name => coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `${name} is not available on this host`)

/** @param {AbortSignal} [signal] */
export function abortError(signal) {
  const error = new Error('The operation was aborted', signal && { cause: signal.reason })
  return Object.assign(error, { code: 'ABORT_ERR', name: 'AbortError' })
}

/** @type {(value: unknown, name: string) => string} */
export function needString(value, name) {
  if (typeof value !== 'string') throw wrongType(name, 'a string', value)
  return value
}

/** @type {(value: any, name: string) => Unchecked} */
export function needFunction(value, name) {
  if (typeof value !== 'function') throw wrongType(name, 'a function', value)
  return value
}

/** @type {(value: any, name: string) => Record<string, any>} */
export function needObject(value, name) {
  if (value === null || typeof value !== 'object') throw wrongType(name, 'an object', value)
  return value
}

/** @type {(value: unknown, name: string, min?: number, max?: number) => number} */
export function needInteger(value, name, min = 0, max = Number.MAX_SAFE_INTEGER) {
  if (typeof value !== 'number') throw wrongType(name, 'a number', value)
  if (!Number.isInteger(value) || value < min || value > max) throw outOfRange(name, `an integer from ${min} to ${max}`, value)
  return value
}

/**
 * Throws if the signal has fired.
 * @type {(signal: any) => void}
 */
export function checkSignal(signal) {
  if (signal === undefined) return
  if (typeof signal?.aborted !== 'boolean') throw wrongType('signal', 'an AbortSignal', signal)
  if (signal.aborted) throw abortError(signal)
}

/**
 * Calls `react` when the signal fires, or soon if it has. Gives the function that stops listening.
 * @type {(signal: AbortSignal | undefined, react: () => void) => () => void}
 */
export function onAbort(signal, react) {
  if (signal?.aborted) queueMicrotask(react)
  else signal?.addEventListener('abort', react, { once: true })
  return () => signal?.removeEventListener('abort', react)
}

/** @param {any} value */
function glimpse(value) {
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value)
  if (typeof value === 'function') return 'a function'
  if (typeof value === 'object' && value !== null) return `an instance of ${value.constructor?.name ?? 'Object'}`
  return String(value)
}
