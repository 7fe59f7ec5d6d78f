// See constructors.rs.

import {
  ArrayBuffer, FinalizationRegistry, Proxy, ReflectApply, ReflectConstruct, ReflectDefineProperty, ReflectSetPrototypeOf,
  WeakMap, WeakSet,
} from 'host:intrinsics'

/**
 * @typedef {object} Natives
 * @property {(value: unknown) => boolean} isView
 * @property {(value: unknown) => string | undefined} foreignKind
 * @property {(date: unknown) => number} timeOf
 * @property {(value: unknown) => unknown} weakKey
 * @property {(view: unknown) => ArrayBuffer} copyBuffer
 * @property {(className: string, ...args: unknown[]) => object} constructAtHome
 * @typedef {(original: Function, args: unknown[], newTarget: Function) => object} Construct
 */

const VIEWS = [
  'DataView', 'Int8Array', 'Uint8Array', 'Uint8ClampedArray', 'Int16Array', 'Uint16Array', 'Int32Array', 'Uint32Array',
  'Float16Array', 'Float32Array', 'Float64Array', 'BigInt64Array', 'BigUint64Array',
]

const WEAK_METHODS = ['add', 'delete', 'get', 'getOrInsert', 'has', 'set']

/** @type {(name: string, construct: Construct) => void} */
function replace(name, construct) {
  const original = /** @type {any} */ (globalThis)[name]
  if (typeof original !== 'function') return
  /** @type {Function} */
  const value = new Proxy(original, {
    construct: (_, args, newTarget) => construct(original, args, newTarget === value ? original : newTarget),
  })
  if (ReflectDefineProperty(globalThis, name, { value })) ReflectDefineProperty(original.prototype, 'constructor', { value })
}

/** @type {(prototype: any, name: string, adapt: (args: any[]) => void) => void} */
function adaptArguments(prototype, name, adapt) {
  if (typeof prototype[name] !== 'function') return
  const value = new Proxy(prototype[name], {
    apply(original, receiver, args) {
      adapt(args)
      return ReflectApply(original, receiver, args)
    },
  })
  ReflectDefineProperty(prototype, name, { value })
}

/** @param {Natives} host */
function adaptWeakCollections(host) {
  /** @param {any[]} args */
  const adaptKey = args => { args[0] = host.weakKey(args[0]) }
  for (let index = 0; index < WEAK_METHODS.length; index++) {
    adaptArguments(WeakMap.prototype, WEAK_METHODS[index], adaptKey)
    adaptArguments(WeakSet.prototype, WEAK_METHODS[index], adaptKey)
  }
  adaptArguments(WeakMap.prototype, 'getOrInsertComputed', args => {
    const { 0: key, 1: compute } = args
    if (typeof compute === 'function') args[1] = () => compute(key)
    adaptKey(args)
  })
  adaptArguments(FinalizationRegistry.prototype, 'unregister', adaptKey)
  adaptArguments(FinalizationRegistry.prototype, 'register', args => {
    args[2] = host.weakKey(args[2])
    adaptKey(args)
  })
  replace('WeakRef', (original, args, newTarget) =>
    host.foreignKind(args[0]) && newTarget === original
      ? host.constructAtHome('WeakRef', args[0])
      : ReflectConstruct(original, args, newTarget))
}

export default (/** @type {Natives} */ host) => {
  ReflectDefineProperty(ArrayBuffer, 'isView', { value: host.isView })
  adaptWeakCollections(host)

  for (let index = 0; index < VIEWS.length; index++) {
    const name = VIEWS[index]
    replace(name, (original, args, newTarget) => {
      const kind = host.foreignKind(args[0])
      // Each item would cross by itself otherwise.
      if (kind === name && name !== 'DataView') return ReflectConstruct(original, [host.copyBuffer(args[0])], newTarget)
      if (kind !== 'ArrayBuffer' && kind !== 'SharedArrayBuffer') return ReflectConstruct(original, args, newTarget)
      const view = host.constructAtHome(name, args[0], args[1], args[2])
      if (newTarget !== original) ReflectSetPrototypeOf(view, newTarget.prototype)
      return view
    })
  }

  replace('Date', (original, args, newTarget) => {
    const isCopy = args.length === 1 && host.foreignKind(args[0]) === 'Date'
    return ReflectConstruct(original, isCopy ? [host.timeOf(args[0])] : args, newTarget)
  })
}
