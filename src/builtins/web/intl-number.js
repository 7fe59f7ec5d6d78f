// `Intl.NumberFormat` and the `toLocaleString` of numbers.

/** @import { Natives, Options, Part } from './intl-options.js' */

/** @type {Record<string, string>} */
const SYMBOLS = { USD: '$', EUR: '€', CNY: 'CN¥', GBP: '£', JPY: '¥' }

/** @type {(least: number, most: number) => (value: any) => boolean} */
const between = (least, most) => value => value >= least && value <= most

const RULES = {
  style: ['decimal', 'percent', 'currency'],
  currency: (/** @type {unknown} */ code) => Object.hasOwn(SYMBOLS, String(code).toUpperCase()),
  currencyDisplay: ['symbol'],
  notation: ['standard'],
  signDisplay: ['auto', 'always', 'never', 'exceptZero', 'negative'],
  useGrouping: [true, false, 'auto', 'always'],
  minimumIntegerDigits: between(1, 21),
  minimumFractionDigits: between(0, 100),
  maximumFractionDigits: between(0, 100),
}

/**
 * The magnitude of `value` times 10 ** `places`, rounded half away from zero. It works on the shortest decimal form, so
 * that 1.005 rounds up as it reads, where `toFixed` goes by the binary value and rounds down.
 * @param {number | bigint} value
 * @param {number} places
 */
function scaled(value, places) {
  const [mantissa, exponent = '0'] = String(value).replace(/^-/, '').split('e')
  const [whole, fraction = ''] = mantissa.split('.')
  const shift = places + Number(exponent) - fraction.length
  const digits = BigInt(whole + fraction), power = 10n ** BigInt(Math.abs(shift))
  return shift >= 0 ? digits * power : (digits + power / 2n) / power
}

/**
 * @param {bigint} units of the last fraction digit
 * @param {Options} options
 * @returns {Part[]}
 */
function digitParts(units, { minimumIntegerDigits, minimumFractionDigits, maximumFractionDigits, useGrouping }) {
  const digits = String(units).padStart(maximumFractionDigits + minimumIntegerDigits, '0')
  const whole = digits.slice(0, digits.length - maximumFractionDigits)
  const fraction = digits.slice(whole.length).replace(/0+$/, '').padEnd(minimumFractionDigits, '0')
  const parts = (useGrouping ? whole.split(/(?=(?:\d{3})+$)/) : [whole])
    .flatMap(value => [{ type: 'group', value: ',' }, { type: 'integer', value }]).slice(1)
  return fraction ? [...parts, { type: 'decimal', value: '.' }, { type: 'fraction', value: fraction }] : parts
}

export default (/** @type {Natives} */ { shared }) => {
  class NumberFormat {
    /** @type {Options} */
    #options

    /**
     * @param {unknown} [_locales]
     * @param {Options} [given]
     */
    constructor(_locales, given) {
      const options = shared.read(given, RULES)
      const { style = 'decimal', minimumFractionDigits: least, maximumFractionDigits: most } = options
      const currency = options.currency?.toUpperCase()
      if (style === 'currency' && !currency) throw new TypeError('the currency style needs a currency')
      if (Number(least) > Number(most)) throw new RangeError('minimumFractionDigits is above maximumFractionDigits')
      const usual = style === 'currency' && currency !== 'JPY' ? 2 : 0
      const minimumFractionDigits = Math.floor(least ?? Math.min(usual, most ?? usual))
      const maximumFractionDigits = Math.floor(most ?? Math.max(minimumFractionDigits, style === 'decimal' ? 3 : usual))
      this.#options = {
        style, useGrouping: 'auto', notation: 'standard', signDisplay: 'auto', ...options, ...currency && { currency },
        minimumIntegerDigits: Math.floor(options.minimumIntegerDigits ?? 1), minimumFractionDigits, maximumFractionDigits,
      }
    }

    get format() { return (/** @type {unknown} */ value) => shared.join(this.formatToParts(value)) }
    resolvedOptions() { return { locale: 'en-US', numberingSystem: 'latn', ...this.#options } }

    /** @param {unknown} given */
    formatToParts(given) {
      const { style, currency, signDisplay, maximumFractionDigits } = this.#options
      const value = typeof given === 'bigint' ? given : Number(given)
      const finite = typeof value === 'bigint' || Number.isFinite(value)
      const units = finite ? scaled(value, maximumFractionDigits + (style === 'percent' ? 2 : 0)) : undefined
      const negative = value < 0 || Object.is(value, -0), zero = units === 0n || Number.isNaN(value)
      const signed = Reflect.get({ auto: negative, always: true, exceptZero: !zero, negative: negative && !zero }, signDisplay)
      return [
        ...signed ? [negative ? { type: 'minusSign', value: '-' } : { type: 'plusSign', value: '+' }] : [],
        ...style === 'currency' ? [{ type: 'currency', value: SYMBOLS[currency] }] : [],
        ...units === undefined ? [zero ? { type: 'nan', value: 'NaN' } : { type: 'infinity', value: '∞' }] : digitParts(units, this.#options),
        ...style === 'percent' ? [{ type: 'percentSign', value: '%' }] : [],
      ]
    }
  }

  return {
    NumberFormat: shared.callable(NumberFormat),
    /** @type {(locales?: unknown, options?: Options) => string} */
    toLocaleString(locales, options) { return new NumberFormat(locales, options).format(this.valueOf()) },
  }
}
