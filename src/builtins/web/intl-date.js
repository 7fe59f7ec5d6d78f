// `Intl.DateTimeFormat` and the `toLocale…String` methods of dates, in the local zone or UTC.

/** @import { Natives, Options, Part } from './intl-options.js' */

const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')
const NUMERIC = ['numeric', '2-digit'], NAMED = ['long', 'short', 'narrow'], STYLES = ['full', 'long', 'medium', 'short']
const DATE_FIELDS = ['weekday', 'year', 'month', 'day'], TIME_FIELDS = ['hour', 'minute', 'second', 'fractionalSecondDigits']
const DATE = { year: 'numeric', month: 'numeric', day: 'numeric' }, TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' }

/** @type {Record<string, Options>} */
const DATE_STYLES = {
  full: { ...DATE, month: 'long', weekday: 'long' },
  long: { ...DATE, month: 'long' },
  medium: { ...DATE, month: 'short' },
  short: { ...DATE, year: '2-digit' },
}

/** @type {Record<string, Options>} */
const TIME_STYLES = {
  full: { ...TIME, timeZoneName: 'long' },
  long: { ...TIME, timeZoneName: 'short' },
  medium: TIME,
  short: { hour: 'numeric', minute: 'numeric' },
}

/** Patterns by the fields that are present. A named month is `monthName` in the key. */
const PATTERNS = new Map(Object.entries({
  '': '',
  'weekday': '{weekday}',
  'year': '{year}',
  'month': '{month}',
  'day': '{day}',
  'weekday day': '{day} {weekday}',
  'month day': '{month}/{day}',
  'year month': '{month}/{year}',
  'year month day': '{month}/{day}/{year}',
  'weekday month day': '{weekday}, {month}/{day}',
  'weekday year month day': '{weekday}, {month}/{day}/{year}',
  'monthName': '{month}',
  'monthName day': '{month} {day}',
  'year monthName': '{month} {year}',
  'year monthName day': '{month} {day}, {year}',
  'weekday monthName day': '{weekday}, {month} {day}',
  'weekday year monthName day': '{weekday}, {month} {day}, {year}',
  'hour': '{hour}',
  'minute': '{minute}',
  'second': '{second}',
  'hour minute': '{hour}:{minute}',
  'minute second': '{minute}:{second}',
  'hour minute second': '{hour}:{minute}:{second}',
  'minute second fractionalSecondDigits': '{minute}:{second}.{fractionalSecond}',
  'hour minute second fractionalSecondDigits': '{hour}:{minute}:{second}.{fractionalSecond}',
}))

/** @param {Options} fields */
function patternFor(fields) {
  const [date, clock] = [DATE_FIELDS, TIME_FIELDS].map(names => {
    const key = names.filter(name => fields[name]).join(' ')
    const pattern = PATTERNS.get(NAMED.includes(fields.month) ? key.replace('month', 'monthName') : key)
    if (pattern === undefined) throw new RangeError(`the fields ${key} are not supported together here`)
    return pattern
  })
  const period = fields.hour && ['h11', 'h12'].includes(fields.hourCycle) ? '{dayPeriod}' : ''
  const time = [clock, period, fields.timeZoneName && '{timeZoneName}'].filter(Boolean).join(' ')
  const joint = date === '{weekday}' && clock ? ' ' : fields.month === 'long' ? ' at ' : ', '
  return [date, time].filter(Boolean).join(joint)
}

/**
 * @param {Date} date
 * @param {Options} fields
 * @returns {Record<string, string>}
 */
function texts(date, fields) {
  const offset = fields.timeZone === 'UTC' ? 0 : -date.getTimezoneOffset()
  const local = new Date(date.getTime() + offset * 60000), hours = local.getUTCHours(), year = local.getUTCFullYear()
  /** @type {(value: number, padded: unknown) => string} */
  const digits = (value, padded) => padded ? String(value % 100).padStart(2, '0') : String(value)
  /** @type {(name: string, width: string) => string} */
  const shorten = (name, width) => name.slice(0, Reflect.get({ short: 3, narrow: 1 }, width))
  const hour = Reflect.get({ h11: hours % 12, h12: hours % 12 || 12, h23: hours, h24: hours || 24 }, fields.hourCycle)
  return {
    weekday: shorten(WEEKDAYS[local.getUTCDay()], fields.weekday),
    year: digits(year > 0 ? year : 1 - year, fields.year === '2-digit'),
    month: NAMED.includes(fields.month) ? shorten(MONTHS[local.getUTCMonth()], fields.month) : digits(local.getUTCMonth() + 1, fields.month === '2-digit'),
    day: digits(local.getUTCDate(), fields.day === '2-digit'),
    hour: digits(hour, fields.hour === '2-digit' || fields.hourCycle > 'h12'),
    minute: digits(local.getUTCMinutes(), fields.hour || fields.second),
    second: digits(local.getUTCSeconds(), fields.minute),
    fractionalSecond: String(local.getUTCMilliseconds()).padStart(3, '0').slice(0, fields.fractionalSecondDigits),
    dayPeriod: hours < 12 ? 'AM' : 'PM',
    timeZoneName: zoneName(offset, fields),
  }
}

/**
 * The host has no table of zone names, so any zone but UTC is named by its offset.
 * @param {number} offset in minutes
 * @param {Options} fields
 */
function zoneName(offset, { timeZone, timeZoneName }) {
  const long = timeZoneName === 'long'
  if (timeZone === 'UTC') return long ? 'Coordinated Universal Time' : 'UTC'
  if (offset === 0) return 'GMT'
  const hours = String(Math.floor(Math.abs(offset) / 60)), minutes = String(Math.abs(offset) % 60).padStart(2, '0')
  return `GMT${offset < 0 ? '-' : '+'}${long ? `${hours.padStart(2, '0')}:${minutes}` : `${hours}:${minutes}`.replace(':00', '')}`
}

export default (/** @type {Natives} */ { shared, localZone }) => {
  const zone = localZone()
  /** @param {unknown} name */
  const isUtc = name => /^(Etc\/)?(UTC|GMT)$/i.test(String(name))
  const rules = {
    weekday: NAMED, year: NUMERIC, month: [...NUMERIC, ...NAMED], day: NUMERIC,
    hour: NUMERIC, minute: NUMERIC, second: NUMERIC, fractionalSecondDigits: [1, 2, 3],
    dateStyle: STYLES, timeStyle: STYLES, hour12: Boolean, hourCycle: ['h11', 'h12', 'h23', 'h24'],
    timeZone: (/** @type {unknown} */ name) => isUtc(name) || name === zone, timeZoneName: ['short', 'long'],
    calendar: ['gregory'], numberingSystem: ['latn'],
  }

  class DateTimeFormat {
    /** @type {Options} */
    #options
    /** @type {Options} */
    #fields
    #pattern

    /**
     * @param {unknown} [_locales]
     * @param {Options} [given]
     * @param {Options} defaults The fields to add, unless one of `sufficient` is given.
     */
    constructor(_locales, given, defaults = DATE, sufficient = [...DATE_FIELDS, ...TIME_FIELDS]) {
      const { hour12, ...options } = shared.read(given, rules)
      const styled = options.dateStyle || options.timeStyle
      if (styled && [...DATE_FIELDS, ...TIME_FIELDS, 'timeZoneName'].some(name => options[name])) {
        throw new TypeError('dateStyle and timeStyle cannot be combined with single fields')
      }
      if ((options.dateStyle && !sufficient.includes('day')) || (options.timeStyle && !sufficient.includes('hour'))) {
        throw new TypeError('this method does not take that style')
      }
      const timeZone = isUtc(options.timeZone ?? zone) ? 'UTC' : zone
      const hourCycle = hour12 === undefined ? options.hourCycle ?? 'h12' : hour12 ? 'h12' : 'h24'
      this.#options = { ...styled || sufficient.some(name => options[name]) ? {} : defaults, ...options, timeZone }
      this.#fields = { ...DATE_STYLES[options.dateStyle], ...TIME_STYLES[options.timeStyle], ...this.#options, hourCycle }
      if (this.#fields.hour) Object.assign(this.#options, { hourCycle, hour12: hourCycle <= 'h12' })
      this.#pattern = patternFor(this.#fields)
    }

    get format() { return (/** @type {Date | number | undefined} */ date) => shared.join(this.formatToParts(date)) }
    resolvedOptions() { return { locale: 'en-US', calendar: 'gregory', numberingSystem: 'latn', ...this.#options } }

    /**
     * @param {Date | number} given
     * @returns {Part[]}
     */
    formatToParts(given = Date.now()) {
      const date = new Date(Number(given))
      if (Number.isNaN(date.getTime())) throw new RangeError('the date is not valid')
      const values = texts(date, this.#fields)
      return this.#pattern.split(/[{}]/)
        .map((piece, index) => index % 2 ? { type: piece, value: values[piece] } : { type: 'literal', value: piece })
        .filter(part => part.value)
    }
  }

  /** @type {(defaults: Options, sufficient?: string[]) => (this: Date, locales?: unknown, options?: Options) => string} */
  const method = (defaults, sufficient) => function (locales, options) {
    return Number.isNaN(this.getTime()) ? 'Invalid Date' : new DateTimeFormat(locales, options, defaults, sufficient).format(this)
  }

  return {
    DateTimeFormat: shared.callable(DateTimeFormat),
    toLocaleString: method({ ...DATE, ...TIME }),
    toLocaleDateString: method(DATE, DATE_FIELDS),
    toLocaleTimeString: method(TIME, TIME_FIELDS),
  }
}
