// A plugin's service as a consumer sees it: the provider's own object, except that its methods stay bound to it.

import {
  Proxy, ReflectApply, ReflectConstruct, ReflectDefineProperty, ReflectDeleteProperty, ReflectGetOwnPropertyDescriptor,
  ReflectGetPrototypeOf, ReflectOwnKeys, ReflectSet, WeakMap,
} from 'host:intrinsics'

/** @type {WeakMap<object, object>} */
const views = new WeakMap()

/** @param {any} service */
function view(service) {
  /** @type {WeakMap<Function, Function>} */
  const methods = new WeakMap()

  /** @param {any} member */
  function bound(member) {
    if (typeof member !== 'function') return member
    if (!methods.has(member)) {
      methods.set(member, new Proxy(member, {
        apply: (target, _, args) => ReflectApply(target, service, args),
        construct: (target, args, subclass) => ReflectConstruct(target, args, subclass === methods.get(member) ? target : subclass),
      }))
    }
    return methods.get(member)
  }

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

export default () => (/** @type {object} */ service) => {
  if (!views.has(service)) views.set(service, view(service))
  return views.get(service)
}
