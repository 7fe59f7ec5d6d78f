// The sandbox's globals against Node's: each expression runs in both, and must give the same value or error name.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { binary, workspace } from './host.mjs'

const each = (options, ...makers) => options.flatMap(option => makers.map(make => make(JSON.stringify(option))))
const lines = text => text.trim().split('\n').map(line => line.trim())

const NUMBERS = '[0, -0, 0.5, 1.005, 2.5, -2.5, 0.000123, 1e-7, -5.5e-17, 999.9995, 1234.5678, -1234567.891, 1e21, NaN, -Infinity]'
const DATES = "['2026-10-05T00:07:09.045Z', '2026-12-25T12:30:00Z', '2024-02-29T23:59:59Z', '0987-03-01T09:00:00Z'].map(text => new Date(text))"
const WORDS = "['b', 'A', 'a', 'B', 'é', 'e', 'E', 'z', 'a10', 'a2', 'A1', '_x', '-x', ' x', '10', '9', 'ß', 'ss', 'Å', '中', '文', '']"

const CASES = {
  numbers: each([
    {}, { maximumFractionDigits: 0 }, { minimumFractionDigits: 2 }, { minimumFractionDigits: 1, maximumFractionDigits: 2 },
    { useGrouping: false }, { style: 'percent' }, { style: 'percent', maximumFractionDigits: 1 }, { minimumIntegerDigits: 2 },
    { style: 'currency', currency: 'USD' }, { style: 'currency', currency: 'EUR' }, { style: 'currency', currency: 'CNY' },
    { style: 'currency', currency: 'usd', maximumFractionDigits: 0 }, { style: 'currency' }, { style: 'bold' },
    { minimumFractionDigits: 3, maximumFractionDigits: 1 },
  ],
  options => `${NUMBERS}.map(number => number.toLocaleString('en-US', ${options}))`,
  options => `[12345678901234567890n, -5].map(new Intl.NumberFormat(undefined, ${options}).format)`),

  dates: each([
    {}, { timeZone: 'UTC' }, { hourCycle: 'h23' }, { year: 'numeric' }, { month: 'long' }, { weekday: 'short' },
    { year: 'numeric', month: 'long' }, { month: 'short', day: 'numeric' }, { year: '2-digit', month: '2-digit', day: '2-digit' },
    { weekday: 'long', year: 'numeric', month: 'long', day: 'numeric' }, { weekday: 'short', month: 'numeric', day: 'numeric' },
    { hour: 'numeric' }, { hour: '2-digit', minute: '2-digit' }, { hour: 'numeric', minute: 'numeric', second: 'numeric', hourCycle: 'h23' },
    { minute: '2-digit', second: '2-digit' }, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' },
    { year: 'numeric', month: 'long', day: 'numeric', hour: 'numeric', minute: '2-digit' },
    ...['full', 'long', 'medium', 'short'].flatMap(style => [
      { dateStyle: style }, { timeStyle: style, timeZone: 'UTC' }, { dateStyle: style, timeStyle: 'short' },
    ]),
    { dateStyle: 'short', year: 'numeric' }, { month: 'huge' },
  ],
  options => `${DATES}.map(new Intl.DateTimeFormat('en-US', ${options}).format)`,
  ...['', 'Date', 'Time'].map(part => options => `${DATES}.map(date => date.toLocale${part}String('en-US', ${options}))`)),

  collation: each([{}, { numeric: true }, { sensitivity: 'base' }, { sensitivity: 'accent' }, { sensitivity: 'case' }, { sensitivity: 'x' }],
    options => `${WORDS}.sort(new Intl.Collator('en', ${options}).compare)`,
    options => `${WORDS}.map(word => word.localeCompare('e', undefined, ${options}))`),

  web: lines(String.raw`
    [new Date(NaN).toLocaleString(), [1234.5, null, 'a'].toLocaleString(), 'Éa'.toLocaleUpperCase()]
    new Intl.DateTimeFormat().format(NaN)
    (({ href, origin, host, port, pathname, search, hash, username }) => ({ href, origin, host, port, pathname, search, hash, username }))(new URL('../c d?q=é#h', 'HTTPS://me@Bücher.example:443/a/b/'))
    new URL('no scheme')
    [URL.canParse('a:b'), URL.canParse('/b'), JSON.stringify(new URL('http://a.example'))]
    (url => { url.searchParams.append('b', 'x y&'); url.port = '8080'; url.hash = 'top'; url.pathname = '/é'; return [url.href, url.search] })(new URL('http://a.example/?a=1'))
    (url => { const params = url.searchParams; url.search = '?z=9'; return [...params] })(new URL('http://a.example/?a=1'))
    (params => { params.set('a', '4'); params.delete('c'); params.sort(); return [params.toString(), params.size, params.getAll('b'), params.get('x')] })(new URLSearchParams('?b=%zz+1&a=1&a=2&c&b=%C3%A9'))
    [new URLSearchParams({ a: 1, 'b c': '*~' }) + '', new URLSearchParams([['a', 'b']]).has('a', 'b')]
    new URLSearchParams([['a']])
    (a => { a.self = a; const b = structuredClone(a); return [b !== a, b.self === b, b.date.getTime(), [...b.map], [...b.set], b.re.flags, [...b.bytes], b.error.name, 1 in b.holes] })({ date: new Date(5), map: new Map([[1, {}]]), set: new Set('ab'), re: /a/gi, bytes: new Uint8Array([1, 2]), error: new RangeError('x'), holes: [0, , 2] })
    structuredClone(() => {})
    structuredClone(Symbol())
    structuredClone(new (class Point { x = 1 })).constructor.name
    (buffer => [structuredClone(buffer, { transfer: [buffer] }).byteLength, buffer.byteLength])(new ArrayBuffer(4))
    (controller => { const seen = []; controller.signal.addEventListener('abort', event => seen.push(event.type)); controller.abort(); controller.abort(); return [seen, controller.signal.aborted, controller.signal.reason.name, controller.signal.reason.code] })(new AbortController())
    AbortSignal.abort().throwIfAborted()
    AbortSignal.any([AbortSignal.abort('why')]).reason
    new AbortSignal()
    new Promise(resolve => { const signal = AbortSignal.timeout(1); const alive = setTimeout(() => {}, 60000); signal.onabort = () => { clearTimeout(alive); resolve(signal.reason.name) } })
    [/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(crypto.randomUUID()), crypto.getRandomValues(new Uint32Array(8)).some(Boolean)]
    crypto.getRandomValues(new Float64Array(1))
    crypto.getRandomValues(new Uint8Array(65537))
    [[...new TextEncoder().encode('é🙂\ud800')], new TextDecoder().decode(new Uint8Array([0xef, 0xbb, 0xbf, 97, 255])), new TextDecoder('utf-16le').decode(new Uint8Array([97, 0]))]
    new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([255]))
    new TextDecoder('runes')
    (decoder => decoder.decode(new Uint8Array([0xc3]), { stream: true }) + decoder.decode(new Uint8Array([0xa9])))(new TextDecoder())
    new Promise(resolve => { const order = []; clearTimeout(setTimeout(() => order.push('never'))); setImmediate(() => { order.push('immediate'); setTimeout(word => resolve([...order, word]), 5, 'timer') }); queueMicrotask(() => order.push('microtask')); order.push('now') })
    new Promise(resolve => { let ticks = 0; const id = setInterval(() => { if (++ticks === 3) { clearInterval(id); resolve(ticks) } }, 1) })
    queueMicrotask(1)
    [typeof performance.now(), performance.now() <= performance.now()]
    (headers => { headers.append('a', '2'); return [[...headers], headers.get('A'), headers.has('c')] })(new Headers({ B: ' x ', A: '1' }))
  `),
}

for (const [group, expressions] of Object.entries(CASES)) {
  for (const TZ of group === 'dates' ? ['UTC', 'Asia/Shanghai'] : ['UTC']) {
    test(`${group} in ${TZ}`, t => {
      // Before the zones of today, the two engines know different histories.
      const chosen = expressions.map(expression => TZ === 'UTC' ? expression : expression.replace('0987', '1997'))
      const all = `Promise.all([${chosen.map(expression => `(async () => ${expression})().catch(error => error.name)`).join(',\n')}])`
      const cwd = workspace(t)
      const run = (program, args) => JSON.parse(spawnSync(program, args, { cwd, env: { TZ, LANG: 'en_US.UTF-8' }, encoding: 'utf8' }).stdout)
      writeFileSync(join(cwd, 'plugin.js'), `harness.handle('all', () => ${all}); return () => {}`)
      writeFileSync(join(cwd, 'node.js'), `${all}.then(values => console.log(JSON.stringify(values)))`)

      const ours = run(binary, ['check', 'plugin.js', '--allow', 'web', '--json', '--call', 'all']).call
      assert.ok(ours.ok, ours.error)
      const labelled = values => Object.fromEntries(values.map((value, index) => [chosen[index], JSON.stringify(value)]))
      assert.deepEqual(labelled(ours.value), labelled(run(process.execPath, ['node.js'])))
    })
  }
}
