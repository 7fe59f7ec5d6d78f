/** Tests for the built-in kinds of object. */
declare module 'node:util/types' {
  export function isAnyArrayBuffer(value: unknown): boolean
  export function isArrayBuffer(value: unknown): boolean
  export function isArrayBufferView(value: unknown): boolean
  export function isAsyncFunction(value: unknown): boolean
  export function isBoxedPrimitive(value: unknown): boolean
  export function isDataView(value: unknown): boolean
  export function isDate(value: unknown): boolean
  export function isGeneratorFunction(value: unknown): boolean
  export function isMap(value: unknown): boolean
  export function isNativeError(value: unknown): boolean
  export function isPromise(value: unknown): boolean
  export function isRegExp(value: unknown): boolean
  export function isSet(value: unknown): boolean
  export function isTypedArray(value: unknown): boolean
  export function isUint8Array(value: unknown): boolean
  export function isWeakMap(value: unknown): boolean
  export function isWeakSet(value: unknown): boolean
}
