// Dates, numbers and order in each locale and in many zones, against Node's.
import { test } from 'node:test'
import { compareWithNode, outcomes, recorded } from './compare.mjs'

const LOCALES = ['en-US', 'zh-CN', 'en-GB', 'en-CA', 'sv-SE', 'de-DE', 'ja-JP', 'zh']
/** Each with instants at which its clocks changed, or else with any. */
const ZONES = {
  'UTC': ['2024-02-29T00:00Z'],
  'Asia/Shanghai': ['1991-04-13T18:00Z', '1991-09-14T17:00Z', '2025-12-31T16:00Z'],
  'Asia/Tokyo': ['2025-01-01T15:00Z'],
  'Asia/Kolkata': ['2025-06-30T18:30Z'],
  'Asia/Kathmandu': ['1985-12-31T18:30Z'],
  'Europe/London': ['2025-03-30T01:00Z', '2025-10-26T01:00Z'],
  'Europe/Berlin': ['2025-03-30T01:00Z', '2025-10-26T01:00Z', '2099-03-29T01:00Z'],
  'America/New_York': ['2025-03-09T07:00Z', '2025-11-02T06:00Z'],
  'America/Los_Angeles': ['2025-03-09T10:00Z', '2025-11-02T09:00Z'],
  'America/St_Johns': ['2025-03-09T05:30Z', '2025-11-02T04:30Z'],
  'America/Sao_Paulo': ['2018-11-04T03:00Z', '2019-02-17T02:00Z'],
  'Australia/Sydney': ['2026-04-04T16:00Z', '2026-10-03T16:00Z'],
  'Australia/Lord_Howe': ['2025-04-05T15:00Z', '2025-10-04T15:30Z'],
  'Pacific/Apia': ['2011-12-30T10:00Z'],
}

const STYLES = ['full', 'long', 'medium', 'short']
const DAYS = [
  {}, { year: 'numeric' }, { month: 'long' }, { day: 'numeric' }, { weekday: 'long' }, { year: 'numeric', month: 'long' },
  { month: 'short', day: 'numeric' }, { month: '2-digit', day: '2-digit' }, { year: 'numeric', month: '2-digit', day: '2-digit' },
  { year: '2-digit', month: 'numeric', day: 'numeric' }, { year: 'numeric', month: 'short', day: 'numeric' },
  { weekday: 'long', year: 'numeric', month: 'long', day: 'numeric' }, { weekday: 'short', month: 'long', day: 'numeric' },
  { era: 'short', year: 'numeric', month: '2-digit', day: '2-digit' },
]
const TIMES = [
  {}, { hour: 'numeric' }, { hour: '2-digit', minute: '2-digit' }, { hour: 'numeric', minute: '2-digit', hourCycle: 'h12' },
  { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' }, { minute: '2-digit', second: '2-digit' },
  { hour: 'numeric', minute: 'numeric', second: 'numeric', fractionalSecondDigits: 2 },
  { hour: 'numeric', minute: 'numeric', timeZoneName: 'short' }, { timeZoneName: 'long' },
]
const DATE_OPTIONS = [
  ...DAYS.flatMap(day => TIMES.map(time => ({ ...day, ...time }))),
  ...[undefined, ...STYLES].flatMap(dateStyle => [undefined, ...STYLES].map(timeStyle => ({ dateStyle, timeStyle }))),
  ...['h12', 'h23'].map(hourCycle => ({ dateStyle: 'medium', timeStyle: 'medium', hourCycle })),
]
const NUMBER_OPTIONS = [
  {}, { maximumFractionDigits: 0 }, { minimumFractionDigits: 2 }, { maximumSignificantDigits: 3 }, { useGrouping: false },
  { style: 'percent' }, { style: 'percent', minimumFractionDigits: 1, signDisplay: 'exceptZero' },
  { notation: 'compact' }, { notation: 'compact', maximumFractionDigits: 1 },
  ...['USD', 'EUR', 'CNY', 'JPY', 'GBP', 'HKD', 'SEK', 'CHF'].map(currency => ({ style: 'currency', currency })),
  ...['code', 'narrowSymbol'].map(currencyDisplay => ({ style: 'currency', currency: 'CNY', currencyDisplay })),
]

const IN_A_LOCALE = {
  'dates by their options': ({ locale, dateOptions }) => {
    const dates = ['2025-03-04T16:07:09.045Z', '2026-12-25T04:30:00Z'].map(text => new Date(text))
    return dateOptions.flatMap(given => {
      const options = { ...given, timeZone: 'Asia/Shanghai' }
      const methods = given.dateStyle || given.timeStyle ? [] : ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']
      const texts = [...dates.map(new Intl.DateTimeFormat(locale, options).format), ...methods.map(name => dates[0][name](locale, options))]
      return `${JSON.stringify(given)} ${texts.join(' | ')}`
    })
  },
  'dates around changes of the clocks': ({ locale, zones }) => Object.entries(zones).flatMap(([timeZone, changes]) =>
    changes.flatMap(change => [-1000, 0].flatMap(shift => ['short', 'long', 'longOffset'].map(timeZoneName =>
      `${timeZone} ${new Date(Date.parse(change) + shift).toLocaleString(locale, { timeZone, timeZoneName })}`)))),
  'parts': ({ locale }) => [
    new Intl.DateTimeFormat(locale, { dateStyle: 'full', timeStyle: 'long', hourCycle: 'h23' }).formatToParts(1e12),
    new Intl.NumberFormat(locale, { style: 'currency', currency: 'EUR' }).formatToParts(-1234.5),
  ],
  'numbers': ({ locale, numberOptions }) => numberOptions.map(options => {
    const numbers = [0, -0.04, 1.005, 999.9995, 1234.5, -12345.678, 99_999_999, 1.5e12, 12345678901234567890n, NaN, -Infinity]
    return `${JSON.stringify(options)} ${numbers.map(number => number.toLocaleString(locale, options)).join(' | ')}`
  }),
  'order': ({ locale }) => [{}, { numeric: true }, { sensitivity: 'base' }].map(options => {
    const words = ['张三', '阿姨', '李四', '王五', '重庆', '北京', 'b', 'A', 'a', 'ä', 'z', 'Ö', 'あ', 'カ', '第10章', '第2章', '10', '9', '_']
    return [words.toSorted(new Intl.Collator(locale, options).compare), words.toSorted((left, right) => left.localeCompare(right, locale, options))]
  }),
}

const IN_A_LOCAL_ZONE = {
  'instants are read': ({ changes }) => changes.flatMap(change => [-3_600_000, -1, 0, 3_600_000].map(shift => {
    const date = new Date(Date.parse(change) + shift)
    return [date.getDate(), date.getHours(), date.getMinutes(), date.getTimezoneOffset(), date.toString().slice(0, 33), date.toLocaleString('sv-SE')]
  })),
  'local times become instants': ({ changes }) => changes.flatMap(change => Array.from({ length: 60 }, (_, step) => {
    const reading = new Date(Date.parse(change) + (step - 30) * 1_800_000).toISOString().slice(0, 19)
    const [year, month, day, hour, minute] = reading.split(/\D/).map(Number)
    const moved = new Date(year, month - 1, day - 3, hour, minute)
    moved.setDate(moved.getDate() + 3)
    const made = [new Date(year, month - 1, day, hour, minute), new Date(reading), Date.parse(reading), moved, new Date(change).setHours(hour, minute)]
    return `${reading} ${made.map(Number)} ${Date.parse(`${reading}Z`)}`
  })),
  'Date is still Date': () => {
    class Day extends Date {}
    const date = new Date(5)
    return [
      new Day(2025, 0, 1) instanceof Day, date.constructor === Date, Date.name, Date.length, typeof Date(), +new Date(date), +structuredClone(date),
      Object.prototype.toString.call(date), new Date(NaN).setHours(1),
    ]
  },
  'the zone has its name': () => new Intl.DateTimeFormat().resolvedOptions().timeZone,
}

const IN_GENERAL = {
  'every zone': ({ names }) => names.map(timeZone => {
    const format = new Intl.DateTimeFormat('zh-CN', { timeZone, dateStyle: 'short', timeStyle: 'full' })
    return `${timeZone} ${format.format(Date.UTC(2022, 0, 20))} ${format.format(Date.UTC(2022, 6, 20))}`
  }),
  'other names for zones': () => outcomes(...['asia/shanghai', 'PRC', 'Etc/GMT-8', 'GMT', 'utc', 'US/Eastern', 'Beijing', 'UTC+8', ''].map(timeZone =>
    () => new Date(0).toLocaleString('en-GB', { timeZone }))),
  'an offset as a zone': recorded('01/01/1970, 08:00:00', () => new Date(0).toLocaleString('en-GB', { timeZone: '+08:00' })),
  'midnight and noon by hour12': recorded([
    '00:00:00 12:00:00 12:00:00 AM 12:00:00 PM',
    '00:00:00 12:00:00 上午12:00:00 下午12:00:00',
    '00:00:00 12:00:00 12:00:00 am 12:00:00 pm',
    '0:00:00 12:00:00 午前0:00:00 午後0:00:00',
  ], () => ['en-US', 'zh-CN', 'en-GB', 'ja-JP'].map(locale =>
    [false, true].flatMap(hour12 => [0, 43_200_000].map(time => new Date(time).toLocaleTimeString(locale, { hour12 }))).join(' '))),
  'compact money': recorded(['$1.2M $12.3', 'US$123.5万 US$12.3', '1,2\u00a0Mio.\u00a0$ 12,3\u00a0$'], () => ['en-US', 'zh-CN', 'de-DE'].map(locale => {
    const { format } = new Intl.NumberFormat(locale, { style: 'currency', currency: 'USD', notation: 'compact', maximumFractionDigits: 1 })
    return `${format(1_234_567)} ${format(12.34)}`
  })),
  'distant dates': () => [-8.64e15, -7e13, -3e12, 3e14, 8.64e15].map(time =>
    new Date(time).toLocaleString('en-US', { era: 'short', timeZone: 'Asia/Shanghai' })),
  'a list of locales': () => [['tlh', 'zh-cn'], [], 'zh-Hans-CN', 'default', 'de-DE-u-hc-h12'].map(locales => new Date(0).toLocaleString(locales)),
}

for (const locale of LOCALES) {
  const input = { locale, zones: ZONES, dateOptions: DATE_OPTIONS, numberOptions: NUMBER_OPTIONS }
  test(locale, t => compareWithNode(t, IN_A_LOCALE, { input }))
}

for (const [TZ, changes] of Object.entries(ZONES)) {
  test(`TZ=${TZ}`, t => compareWithNode(t, IN_A_LOCAL_ZONE, { input: { changes }, env: { TZ } }))
}

test('in general', t => compareWithNode(t, IN_GENERAL, { input: { names: Intl.supportedValuesOf('timeZone') } }))
