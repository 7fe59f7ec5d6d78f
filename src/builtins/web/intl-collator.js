// `Intl.Collator` and `localeCompare`.

/** @import { Natives, Options } from './intl-options.js' */

const RULES = {
  usage: ['sort', 'search'],
  sensitivity: ['base', 'accent', 'case', 'variant'],
  ignorePunctuation: Boolean,
  numeric: Boolean,
  caseFirst: ['upper', 'lower', 'false'],
}

const DEFAULTS = { usage: 'sort', sensitivity: 'variant', ignorePunctuation: false, collation: 'default', numeric: false, caseFirst: 'false' }

export default (/** @type {Natives} */ { shared, comparer }) => {
  class Collator {
    #options
    #compare

    /**
     * @param {unknown} [_locales]
     * @param {Options} [given]
     */
    constructor(_locales, given) {
      const options = this.#options = { ...DEFAULTS, ...shared.read(given, RULES) }
      this.#compare = comparer(options.sensitivity, options.numeric, options.caseFirst, options.ignorePunctuation)
    }

    get compare() { return this.#compare }
    resolvedOptions() { return { locale: 'en-US', ...this.#options } }
  }

  const plain = new Collator()
  return {
    Collator: shared.callable(Collator),
    /** @type {(other: unknown, locales?: unknown, options?: Options) => number} */
    localeCompare(other, locales, options) { return (options ? new Collator(locales, options) : plain).compare(this, other) },
  }
}
