// `@deepseek-ai/cordis`.

import { Object, Reflect, Symbol, TypeError } from 'host:intrinsics'

/** A plugin that is a service: constructing it provides it. */
export class Service {
  /** The key of the method that is called once the plugin has been constructed. */
  static init = Symbol.for('cordis.init')

  /**
   * @param {any} ctx
   * @param {string} [name] Without one, the class's static `provide` is taken.
   */
  constructor(ctx, name = Reflect.get(new.target, 'provide')) {
    // Hidden, or whoever lists or copies the service's fields would walk into `ctx`.
    Object.defineProperty(this, 'ctx', { value: ctx, writable: true, configurable: true })
    this.name = name
    ctx.provide(name, this)
  }
}

/** Packages import it for its type. Only the host makes a `ctx`. */
export class Context {
  constructor() {
    throw new TypeError('a plugin cannot make a Context; use ctx.plugin for a child')
  }

  /** @param {any} value */
  static is(value) {
    return typeof value === 'object' && value !== null && ['provide', 'effect', 'inject', 'plugin'].every(name => name in value)
  }
}
