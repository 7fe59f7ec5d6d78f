// What the `Intl` classes share.

/**
 * For each option, the values that are supported, a test for them, or `Boolean` for a flag.
 * @typedef {Record<string, unknown[] | ((value: any) => boolean)>} Rules
 * @typedef {Record<string, any>} Options
 * @typedef {{ type: string, value: string }} Part
 * @typedef {{ shared: typeof shared, localZone(): string, comparer(...options: unknown[]): (left: unknown, right: unknown) => number }} Natives
 */

const shared = {
  /**
   * The options that are set. One that is not supported throws, since ignoring it would give a wrong text.
   * @param {Options | undefined} given
   * @param {Rules} rules
   * @returns {Options}
   */
  read(given, rules) {
    /** @type {Options} */
    const options = {}
    for (const [name, value] of Object.entries(given ?? {})) {
      if (value === undefined || name === 'localeMatcher') continue
      const rule = Object.hasOwn(rules, name) ? rules[name] : []
      if (rule !== Boolean && !(Array.isArray(rule) ? rule.includes(value) : rule(value))) {
        throw new RangeError(`the option ${name}: ${String(value)} is not supported here`)
      }
      options[name] = rule === Boolean ? Boolean(value) : value
    }
    return options
  },

  /**
   * Lets a class be called without `new`, as those of `Intl` can.
   * @template {new (...args: any[]) => object} Class
   * @param {Class} Format
   */
  callable(Format) {
    /** @param {string | string[]} locales */
    const supportedLocalesOf = (locales = []) => [locales].flat().filter(locale => /^en(-US)?$/i.test(locale))
    return new Proxy(Object.assign(Format, { supportedLocalesOf }), { apply: (_, __, args) => new Format(...args) })
  },

  /** @param {Part[]} parts */
  join: parts => parts.map(part => part.value).join(''),

  /**
   * @this {ArrayLike<any>}
   * @param {unknown[]} args
   */
  listToLocaleString(...args) {
    return Array.from(this, item => item?.toLocaleString(...args) ?? '').join(',')
  },
}

export default () => shared
