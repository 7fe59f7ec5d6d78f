// A plugin's service as a consumer sees it: the provider's own object, except that its methods stay bound to it.

import {
  Proxy, ReflectApply, ReflectConstruct, ReflectDefineProperty, ReflectDeleteProperty, ReflectGetOwnPropertyDescriptor,
  ReflectGetPrototypeOf, ReflectOwnKeys, ReflectSet, WeakMap, WeakMapPrototypeGet, WeakMapPrototypeSet,
} from 'host:intrinsics'

/** @type {WeakMap<object, object>} */
const views = new WeakMap()

/**
 * What `map` has for `key`, made if need be. The saved methods hold a wrapper as weakly as any object, where a plugin's
 * would keep a value that refers to its key for as long as the provider runs.
 * @type {(map: WeakMap<any, any>, key: any, make: (key: any) => object) => any}
 */
function memo(map, key, make) {
  let value = ReflectApply(WeakMapPrototypeGet, map, [key])
  if (!value) ReflectApply(WeakMapPrototypeSet, map, [key, value = make(key)])
  return value
}

/** @param {any} service */
function view(service) {
  /** @type {WeakMap<Function, Function>} */
  const methods = new WeakMap()

  /** @param {Function} method */
  function bind(method) {
    /** @type {Function} */
    const proxy = new Proxy(method, {
      apply: (target, _, args) => ReflectApply(target, service, args),
      construct: (target, args, subclass) => ReflectConstruct(target, args, subclass === proxy ? target : subclass),
    })
    return proxy
  }

  /** @param {unknown} member */
  const bound = member => typeof member === 'function' ? memo(methods, member, bind) : member

  // A proxy may not report anything but the real value of a frozen target's property, so the target is a stand-in.
  /** @type {object} */
  const proxy = new Proxy(typeof service === 'function' ? function () {}.bind(null) : {}, {
    get: (_, key) => key === 'constructor' ? service.constructor : bound(service[key]),
    set: (_, key, value) => ReflectSet(service, key, value),
    has: (_, key) => key in service,
    deleteProperty: (_, key) => ReflectDeleteProperty(service, key),
    defineProperty: (_, key, property) => ReflectDefineProperty(service, key, property),
    ownKeys: () => ReflectOwnKeys(service),
    getOwnPropertyDescriptor(_, key) {
      const property = ReflectGetOwnPropertyDescriptor(service, key)
      return property && { ...property, configurable: true }
    },
    getPrototypeOf: () => ReflectGetPrototypeOf(service),
    apply: (_, __, args) => ReflectApply(service, undefined, args),
    construct: (_, args, subclass) => ReflectConstruct(service, args, subclass === proxy ? service : subclass),
  })
  return proxy
}

export default () => (/** @type {object} */ service) => memo(views, service, view)
