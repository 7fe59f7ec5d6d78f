// `fetch` against Node's, on a server on loopback. `tests/host/web/` has the bounds, TLS and proxies.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { test } from 'node:test'
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { bytes, chunksOf, compareWithNode, outcomes, recorded } from './compare.mjs'

const TEXT = '天气 '.repeat(50_000)
const PACKED = {
  gzip: ['gzip', gzipSync(TEXT)],
  deflate: ['deflate', deflateSync(TEXT)],
  bare: ['deflate', deflateRawSync(TEXT)],
  br: ['br', brotliCompressSync(TEXT)],
  twice: ['gzip, br', brotliCompressSync(gzipSync(TEXT))],
  members: ['GZIP', Buffer.concat([gzipSync(TEXT), gzipSync('!')])],
  empty: ['gzip', ''],
  unknown: ['rot13', 'as it is'],
  spoilt: ['gzip', 'this is not gzip'],
}

async function serve(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost')
  const [, page, detail] = pathname.split('/')
  const body = await buffer(request).catch(() => '')
  const pages = {
    echo: () => response.end(JSON.stringify({ method: request.method, url: request.url, headers: request.headers, body: `${body}` })),
    packed: () => response.writeHead(200, { 'content-encoding': PACKED[detail][0] }).end(PACKED[detail][1]),
    status: () => response.writeHead(Number(detail), 'Own Words', Object.fromEntries(searchParams)).end('body'),
    hops: () => detail === '0' ? response.end('arrived') : response.writeHead(302, { location: `${detail - 1}` }).end(),
    repeated: () => response.writeHead(200, ['a', '1', 'A', '2', 'set-cookie', 'b=1', 'set-cookie', 'c=2', 'latin', 'é']).end(),
    open: () => response.write('first'),
    broken: () => response.write('first', () => response.destroy()),
    dropped: () => response.destroy(),
    silent: () => {},
  }
  pages[page]()
}

const CASES = {
  'packed bodies': ({ site, packings }) => outcomes(...packings.map(name => async () => {
    const text = await (await fetch(`${site}/packed/${name}`)).text()
    return [name, text.length, text.slice(-9)]
  })),
  'statuses': ({ site }) => outcomes(...[200, 204, 205, 301, 304, 404, 599].map(code => async () => {
    const response = await fetch(`${site}/status/${code}#part`)
    return [response.status, response.statusText, response.ok, response.type, response.url, response.body === null, await response.text()]
  })),
  'HEAD': async ({ site }) => {
    const response = await fetch(`${site}/packed/gzip`, { method: 'head' })
    return [response.body, await response.text()]
  },
  'received headers': async ({ site }) => {
    const { headers } = await fetch(`${site}/repeated`)
    return [headers.get('a'), headers.getSetCookie(), headers.get('latin'), await outcomes(() => headers.delete('a'))]
  },
  'what is sent': ({ site }) => outcomes(...[
    {},
    { method: 'POST' },
    { method: 'DELETE' },
    { method: 'put', body: '天' },
    { method: 'PATCH', body: bytes('xyz').subarray(1), headers: { accept: 'a/b', cookie: 'c=1' } },
    { method: 'POST', body: new URLSearchParams({ q: '天 气' }) },
    { method: 'POST', body: new Blob(['{}'], { type: 'application/json' }) },
    { method: 'POST', body: '{}', headers: [['Content-Type', 'application/json'], ['x-a', '1'], ['x-a', '2']] },
    { method: 'POST', body: ReadableStream.from([bytes('a'), bytes('b')]), duplex: 'half' },
    { method: 'PROPFIND', body: 'x' },
  ].map(init => async () => {
    const { method, url, headers, body } = await (await fetch(new URL(`${site}/echo?q=天 气#part`), init)).json()
    return [method, url, body, ['accept', 'content-type', 'content-length', 'transfer-encoding', 'cookie', 'x-a'].map(name => headers[name])]
  })),
  'a request is used up': async ({ site }) => {
    const request = new Request(`${site}/echo`, { method: 'POST', body: 'x' })
    return [(await (await fetch(request)).json()).body, request.bodyUsed, await outcomes(() => fetch(request))]
  },
  'a response is passed on as a body': async ({ site }) => {
    const { body } = await fetch(`${site}/packed/gzip`)
    return (await (await fetch(`${site}/echo`, { method: 'POST', body, duplex: 'half' })).json()).body.length
  },
  'a body that fails fails the request': ({ site }) => outcomes(() => {
    const body = new ReadableStream({ pull: controller => controller.error(new RangeError()) })
    return fetch(`${site}/echo`, { method: 'POST', body, duplex: 'half' })
  }),
  'redirects and methods': ({ site }) => outcomes(...[301, 302, 303, 307, 308].flatMap(code => ['POST', 'PUT'].map(method => async () => {
    const response = await fetch(`${site}/status/${code}?location=/echo`, { method, body: 'x', headers: { authorization: 'a' } })
    const echo = await response.json()
    return [response.redirected, response.url, echo.method, echo.body, echo.headers['content-type'], echo.headers.authorization]
  }))),
  'redirects that end': ({ site }) => outcomes(...[
    ['hops/20'], ['hops/21'], ['hops/1', { redirect: 'error' }], ['hops/1', { redirect: 'manual' }],
    ['status/302?location=data:,a'], ['status/302?location=http://['],
    ['status/307?location=/echo', { method: 'POST', body: new Blob(['a']).stream(), duplex: 'half' }],
  ].map(([path, init]) => async () => (await fetch(`${site}/${path}`, init)).status)),
  'connections that break': ({ site }) => outcomes(
    () => fetch(`${site}/dropped`),
    async () => (await fetch(`${site}/broken`)).text(),
    async () => chunksOf((await fetch(`${site}/broken`)).body),
  ),
  'a closed port': ({ closed }) => fetch(closed).catch(error => [error.name, error.message.slice(0, 12), error.cause.code]),
  'signals': ({ site }) => outcomes(
    () => fetch(`${site}/echo`, { signal: AbortSignal.abort() }),
    () => fetch(`${site}/silent`, { signal: AbortSignal.timeout(20) }),
    async () => {
      const stop = new AbortController()
      const reader = (await fetch(`${site}/open`, { signal: stop.signal })).body.getReader()
      await reader.read()
      const waiting = reader.read()
      stop.abort(new RangeError())
      return waiting
    },
  ),
  'a body that is still open': async ({ site }) => {
    const reader = (await fetch(`${site}/open`)).body.getReader({ mode: 'byob' })
    const { value } = await reader.read(new Uint8Array(3))
    await reader.cancel()
    return [[...value], (await reader.read(new Uint8Array(3))).done]
  },
  'a clone of a large body': async ({ site }) => {
    const response = await fetch(`${site}/packed/br`)
    const copy = response.clone()
    return [(await response.text()).length, (await copy.arrayBuffer()).byteLength, copy.url]
  },
  'many at once': ({ site }) => Promise.all(Array.from({ length: 150 }, async (_, index) => (await (await fetch(`${site}/echo?${index}`)).json()).url)),
  'integrity': recorded(['body', 'throws TypeError'], ({ site }) => outcomes(...['Iw2DWNyOiJC0xY3utikS7i8gNXrpKlzIYbmOaP4xrLU=', 'AAAA'].map(hash =>
    async () => (await fetch(`${site}/status/200`, { integrity: `sha256-${hash}` })).text()))),
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `http://127.0.0.1:${server.address().port}`
}

test('fetch', async t => {
  const server = createServer(serve)
  t.after(() => server.close().closeAllConnections())
  const site = await listen(server)
  const unused = createServer()
  const closed = await listen(unused)
  await once(unused.close(), 'close')
  await compareWithNode(t, CASES, { input: { site, closed, packings: Object.keys(PACKED) } })
})
