// Writes src/builtins/web/intl/data: the patterns and names of Unicode's CLDR, as this Node's ICU chooses them.
// The data is Unicode's, under the licence in that folder.
// Run it with Node 26, on a system that has the package tzdata: node scripts/locales.mjs
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import process from 'node:process'
import { URL } from 'node:url'

const LOCALES = ['en-US', 'en-GB', 'en-CA', 'zh-CN', 'ja-JP', 'de-DE', 'sv-SE']
// date_options.rs has the same lists in the same order.
const NUMERIC = ['numeric', '2-digit']
const NAMED = ['long', 'short', 'narrow']
const STYLES = ['full', 'long', 'medium', 'short']
const DATES = { weekday: NAMED, era: ['short'], year: NUMERIC, month: [...NUMERIC, ...NAMED], day: NUMERIC }
const TIMES = {
  weekday: NAMED,
  hour: NUMERIC,
  minute: NUMERIC,
  second: NUMERIC,
  fractionalSecondDigits: [3],
  timeZoneName: ['short', 'long', 'shortOffset', 'longOffset'],
  hourCycle: ['h12'],
}
const BOTH_STYLES = { dateStyle: STYLES, timeStyle: STYLES, hourCycle: ['h11', 'h12', 'h23', 'h24'] }
/** Each field has one digit, which shows whether it is padded. */
const PROBE = Date.UTC(2003, 0, 5, 6, 7, 8)
const SAMPLES = {
  era: [Date.UTC(-5, 0), PROBE],
  month: range(12).map(month => Date.UTC(2003, month, 5)),
  weekday: range(7).map(day => Date.UTC(2003, 0, 5 + day)),
  dayPeriod: [PROBE, PROBE + 12 * 3_600_000],
}

assert.equal(process.versions.node.split('.')[0], '26')
const zoneNames = new Table()
write('zones', recordZones())
for (const [index, locale] of LOCALES.entries()) {
  const tables = { patterns: new Table(), names: new Table() }
  const data = { ...recordDates(locale, tables), ...recordNumbers(locale, tables) }
  write(locale, {
    patterns: tables.patterns.items,
    names: tables.names.items,
    ...data,
    zoneNames: zoneNames.items.map(names => names[index]),
  })
}

/** A list without repeats. */
function Table() {
  const places = new Map()
  this.items = []
  this.placeOf = item => {
    const key = JSON.stringify(item)
    if (!places.has(key)) places.set(key, this.items.push(item) - 1)
    return places.get(key)
  }
}

function range(length) {
  return Array.from({ length }, (_, index) => index)
}

/** Every combination, in which each option is first left out and then each of its choices. */
function combinations(choices) {
  const extend = (all, [name, values]) => all.flatMap(options => [options, ...values.map(value => ({ ...options, [name]: value }))])
  return Object.entries(choices).reduce(extend, [{}])
}

function partOf(format, value, type) {
  return format.formatToParts(value).find(part => part.type === type).value
}

function recordDates(locale, { patterns, names }) {
  const formatOf = options => new Intl.DateTimeFormat(locale, { timeZone: 'UTC', hourCycle: 'h23', ...options })
  const patternOf = options => {
    const format = formatOf(options)
    const pieces = format.formatToParts(PROBE).map(({ type, value }) => {
      // As `format` does.
      if (type === 'literal') return value.replaceAll('\u202f', ' ')
      if (type in SAMPLES) return `{${type}:${names.placeOf(SAMPLES[type].map(time => partOf(format, time, type)))}}`
      return /^\d\d$/.test(value) ? `{${type}:2}` : `{${type}}`
    })
    return pieces.join('')
  }
  const clock = { hour: 'numeric', minute: 'numeric' }
  const jointOf = date => {
    if (!date.year && (date.era || !(date.month || date.day))) return ''
    const joint = patternOf({ ...date, ...clock }).replace(patternOf(date), '{date}').replace(patternOf(clock), '{time}')
    assert.match(joint, /^[^{]*\{date\}[^{]*\{time\}[^{]*$/, `${locale} ${JSON.stringify(date)}`)
    return joint
  }
  const timeOf = options => {
    const hasField = Object.keys(options).some(name => name !== 'timeZoneName' && name !== 'hourCycle')
    if (hasField) return patternOf(options)
    return options.timeZoneName ? '{timeZoneName}' : ''
  }
  const cycleOf = options => new Intl.DateTimeFormat(locale, { hour: 'numeric', ...options }).resolvedOptions().hourCycle
  const prefixOf = timeZone => partOf(formatOf({ timeZone, timeZoneName: 'shortOffset' }), PROBE, 'timeZoneName').replace('8', '')
  return {
    usualHourCycle: cycleOf({}),
    twelveHourCycle: cycleOf({ hour12: true }),
    dates: combinations(DATES).map(date => date.era && !date.year ? '' : patternOf(date)).map(patterns.placeOf),
    joints: combinations(DATES).map(jointOf).map(patterns.placeOf),
    times: combinations(TIMES).map(timeOf).map(patterns.placeOf),
    styles: combinations(BOTH_STYLES).map(patternOf).map(patterns.placeOf),
    offsetPrefixes: ['+08:00', '-08:00'].map(prefixOf),
  }
}

function recordNumbers(locale, { patterns, names }) {
  const formatOf = options => new Intl.NumberFormat(locale, options)
  const patternOf = (options, number) => {
    const pieces = formatOf(options).formatToParts(number).map(({ type, value }) => {
      if (type === 'literal') return value
      if (type === 'compact') return `{compact:${names.placeOf([value])}}`
      return { minusSign: '{sign}', percentSign: '{percentSign}', currency: '{currency}' }[type] ?? '{number}'
    })
    return patterns.placeOf(pieces.join('').replace(/(\{number\})+/, '{number}'))
  }
  const styles = {
    decimal: {},
    percent: { style: 'percent' },
    currency: { style: 'currency', currency: 'EUR' },
    currencyCode: { style: 'currency', currency: 'EUR', currencyDisplay: 'code' },
  }
  const shownBy = { group: 1e6, decimal: 0.5, minusSign: -1, plusSign: 1, percentSign: 1, nan: NaN, infinity: Infinity }
  const withAllSymbols = formatOf({ style: 'percent', signDisplay: 'always', minimumFractionDigits: 1 })
  const codes = Intl.supportedValuesOf('currency')
  const money = (currency, currencyDisplay) => formatOf({ style: 'currency', currency, currencyDisplay })
  const symbols = codes.map(code => [code, ['symbol', 'narrowSymbol'].map(display => partOf(money(code, display), 1, 'currency'))])
  const digits = codes.map(code => [code, money(code).resolvedOptions().maximumFractionDigits])
  const compact = { notation: 'compact', useGrouping: false }
  return {
    symbols: Object.fromEntries(Object.entries(shownBy).map(([type, number]) => [type, partOf(withAllSymbols, number, type)])),
    numbers: Object.fromEntries(Object.entries(styles).map(([name, options]) => [name, [1, -1].map(number => patternOf(options, number))])),
    currencies: Object.fromEntries(symbols.filter(([code, both]) => both.some(symbol => symbol !== code))),
    currencyDigits: Object.fromEntries(digits.filter(([, count]) => count !== 2)),
    compact: range(21).map(magnitude => {
      const shown = partOf(formatOf(compact), 10 ** magnitude, 'integer')
      return [magnitude + 1 - shown.length, patternOf(compact, 10 ** magnitude)]
    }),
  }
}

function recordZones() {
  const listed = readFileSync('/usr/share/zoneinfo/tzdata.zi', 'utf8').matchAll(/^(?:Z|L \S+) (\S+)/gm)
  const all = [...Array.from(listed, match => match[1]), ...Intl.supportedValuesOf('timeZone')].filter(name => name !== 'Factory')
  const canonical = all.sort().map(timeZone => [timeZone, new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone])
  const zones = [...new Set(canonical.map(([, zone]) => zone))].sort()
  return {
    aliases: Object.fromEntries(canonical.filter(([name, zone]) => name !== zone)),
    names: Object.fromEntries(zones.map(zone => [zone, recordZone(zone)])),
  }
}

function recordZone(timeZone) {
  const formatOf = (locale, timeZoneName) => new Intl.DateTimeFormat(locale, { timeZone, timeZoneName })
  const offsets = formatOf('en-US', 'longOffset')
  const formats = LOCALES.map(locale => ['short', 'long'].map(width => formatOf(locale, width)))
  const latest = new Map()
  const changes = []
  for (const year of range(60).map(index => 1970 + index)) {
    for (const time of [Date.UTC(year, 0, 15), Date.UTC(year, 6, 15)]) {
      const [, sign, hours = 0, minutes = 0] = /^GMT(?:([+-])(\d\d):(\d\d))?/.exec(partOf(offsets, time, 'timeZoneName'))
      const offset = (sign === '-' ? -1 : 1) * (hours * 60 + Number(minutes))
      const names = formats.map(both => both.map(format => partOf(format, time, 'timeZoneName').replace(/^GMT.\d.*/, '')))
      const place = zoneNames.placeOf(names)
      if (latest.get(offset) !== place) changes.push([year, offset, place])
      latest.set(offset, place)
    }
  }
  return changes
}

function write(name, data) {
  const source = `Unicode CLDR ${process.versions.cldr} (Unicode License v3), written by scripts/locales.mjs`
  const lines = Object.entries({ source, ...data }).map(([key, value]) => `"${key}": ${JSON.stringify(value)}`)
  writeFileSync(new URL(`../src/builtins/web/intl/data/${name}.json`, import.meta.url), `{\n${lines.join(',\n')}\n}\n`)
}
