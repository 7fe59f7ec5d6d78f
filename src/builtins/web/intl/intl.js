// The classes of `Intl`.

import { Proxy, ReflectConstruct, ReflectDefineProperty, SymbolToStringTag } from 'host:intrinsics'
import {
  collator, dateFormat, getCanonicalLocales, numberFormat, supportedLocalesOf, supportedValuesOf,
} from './mod.rs'

class Format {
  #formatter

  /** @param {import('./mod.rs').Formatter} formatter */
  constructor(formatter) { this.#formatter = formatter }

  get format() { return this.#formatter.format }
  /** @param {unknown} value */
  formatToParts(value) { return this.#formatter.formatToParts(value) }
  resolvedOptions() { return { ...this.#formatter.options } }
}

class DateTimeFormat extends Format {
  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) { super(dateFormat(locales, options)) }
}

class NumberFormat extends Format {
  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) { super(numberFormat(locales, options)) }
}

class Collator {
  #collator

  /**
   * @param {unknown} [locales]
   * @param {unknown} [options]
   */
  constructor(locales, options) { this.#collator = collator(locales, options) }

  get compare() { return this.#collator.compare }
  resolvedOptions() { return { ...this.#collator.options } }
}

/** @type {(Class: Function) => Function} These classes can be called without `new`. */
function published(Class) {
  const callable = new Proxy(Class, { apply: (_, __, args) => ReflectConstruct(Class, args) })
  ReflectDefineProperty(Class, 'supportedLocalesOf', { value: supportedLocalesOf, writable: true, configurable: true })
  ReflectDefineProperty(Class.prototype, 'constructor', { value: callable })
  ReflectDefineProperty(Class.prototype, SymbolToStringTag, { value: `Intl.${Class.name}`, configurable: true })
  return callable
}

export const Intl = {
  NumberFormat: published(NumberFormat),
  DateTimeFormat: published(DateTimeFormat),
  Collator: published(Collator),
  getCanonicalLocales,
  supportedValuesOf,
}
ReflectDefineProperty(Intl, SymbolToStringTag, { value: 'Intl', configurable: true })
