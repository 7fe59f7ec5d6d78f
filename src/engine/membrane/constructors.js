// See constructors.rs.

import { ArrayBuffer, Proxy, ReflectConstruct, ReflectDefineProperty, ReflectSetPrototypeOf } from 'host:intrinsics'

/**
 * @typedef {object} Natives
 * @property {(value: unknown) => boolean} isView
 * @property {(value: unknown) => string | undefined} foreignKind
 * @property {(date: unknown) => number} timeOf
 * @property {(original: Function, replacement: Function) => void} noteReplaced
 * @property {(view: unknown) => ArrayBuffer} copyBuffer
 * @property {(className: string, ...args: unknown[]) => object} constructAtHome
 * @typedef {(original: Function, args: unknown[], newTarget: Function) => object} Construct
 */

const VIEWS = [
  'DataView', 'Int8Array', 'Uint8Array', 'Uint8ClampedArray', 'Int16Array', 'Uint16Array', 'Int32Array', 'Uint32Array',
  'Float16Array', 'Float32Array', 'Float64Array', 'BigInt64Array', 'BigUint64Array',
]

/** @type {(host: Natives, name: string, construct: Construct) => void} */
function replace(host, name, construct) {
  const original = /** @type {any} */ (globalThis)[name]
  if (typeof original !== 'function') return
  /** @type {Function} */
  const value = new Proxy(original, {
    construct: (_, args, newTarget) => construct(original, args, newTarget === value ? original : newTarget),
  })
  if (ReflectDefineProperty(globalThis, name, { value }) && ReflectDefineProperty(original.prototype, 'constructor', { value })) {
    host.noteReplaced(original, value)
  }
}

export default (/** @type {Natives} */ host) => {
  ReflectDefineProperty(ArrayBuffer, 'isView', { value: host.isView })

  for (let index = 0; index < VIEWS.length; index++) {
    const name = VIEWS[index]
    replace(host, name, (original, args, newTarget) => {
      const kind = host.foreignKind(args[0])
      // Each item would cross by itself otherwise.
      if (kind === name && name !== 'DataView') return ReflectConstruct(original, [host.copyBuffer(args[0])], newTarget)
      if (kind !== 'ArrayBuffer' && kind !== 'SharedArrayBuffer') return ReflectConstruct(original, args, newTarget)
      const view = host.constructAtHome(name, args[0], args[1], args[2])
      if (newTarget !== original) ReflectSetPrototypeOf(view, newTarget.prototype)
      return view
    })
  }

  replace(host, 'WeakRef', (original, args, newTarget) => {
    const isForeign = newTarget === original && host.foreignKind(args[0])
    return isForeign ? host.constructAtHome('WeakRef', args[0]) : ReflectConstruct(original, args, newTarget)
  })

  replace(host, 'Date', (original, args, newTarget) => {
    const isCopy = args.length === 1 && host.foreignKind(args[0]) === 'Date'
    return ReflectConstruct(original, isCopy ? [host.timeOf(args[0])] : args, newTarget)
  })
}
