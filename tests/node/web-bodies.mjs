// Cases for what HTTP carries, without a server.
import { bytes, chunksOf, hex, outcomes, recorded } from './compare.mjs'

export const BODIES = {
  'Blob': async () => {
    const blob = new Blob(['天', new Uint16Array([0x6261]), new Blob(['c']), bytes('xdx').subarray(1, 2), 5], { type: 'Text/Plain' })
    const slices = [[3], [-2], [3, -1], [5, 2], [0, 99]].map(range => blob.slice(...range).text())
    return [blob.size, blob.type, await Promise.all(slices), blob.slice(0, 1, 'A/B').type, hex(await blob.arrayBuffer()), `${blob}`]
  },
  'Blob: odd parts': () => outcomes(() => new Blob('text'), () => new Blob().size, () => new Blob([], { type: 'é' }).type, () => chunksOf(new Blob().stream())),
  'Blob: it keeps a copy': () => {
    const part = bytes('a')
    const blob = new Blob([part])
    part[0] = 98
    return blob.text()
  },
  'File': () => outcomes(() => {
    const file = new File(['ab'], '报告.txt', { lastModified: 5, type: 'text/plain' })
    return [file.name, file.size, file.lastModified, file.type, file instanceof Blob, file.slice() instanceof File]
  }, () => new File(['ab'])),
  'Headers': () => {
    const headers = new Headers([['B', ' x '], ['a', '1'], ['Set-Cookie', 'c=1'], ['set-cookie', 'd=2'], ['gone', '']])
    headers.append('A', 2)
    headers.set('__proto__', 'odd')
    headers.delete('Gone')
    return [[...headers], [...headers.keys()], headers.get('set-cookie'), headers.getSetCookie(), headers.get('constructor'), [...new Headers(headers).values()]]
  },
  'Headers: what they refuse': () => outcomes(
    ...[{ 'a b': '1' }, { a: 'b\nc' }, { a: '天' }, [['a']], 'text', new Map([['a', 'é']])].map(init => () => [...new Headers(init)]),
    () => Response.error().headers.set('a', 'b'),
  ),
  'FormData': () => {
    const form = new FormData()
    form.append('a', 1)
    form.append('b', new Blob(['x']))
    form.append('a', 2)
    form.append('c', new File([], 'old'), 'new')
    form.append('d', '')
    form.set('a', 3)
    form.delete('d')
    return [[...form].map(([name, value]) => [name, value.name ?? value]), form.get('z'), form.has('d'), form.getAll('a')]
  },
  'FormData: through a body and back': async () => {
    const form = new FormData()
    form.append('城市', '北京\n市')
    form.append('file', new Blob([new Uint8Array([0, 255, 13, 10])], { type: 'image/png' }), '图.png')
    const read = await new Response(form).formData()
    const file = read.get('file')
    const query = await new Response(new URLSearchParams('a=1&a=天')).formData()
    return [read.get('城市'), file.name, file.type, hex(await file.arrayBuffer()), [...query], await outcomes(() => new Response('a').formData())]
  },
  'Request: its fields': () => {
    const fields = request => ['url', 'method', 'redirect', 'mode', 'credentials', 'cache', 'bodyUsed', 'duplex'].map(name => request[name])
    const first = new Request('https://example.com/a b#h', { method: 'post', redirect: 'manual', headers: { a: '1' }, body: 'x' })
    const second = new Request(first, { method: 'PUT' })
    return [fields(first), fields(second), [...second.headers], second.signal.aborted]
  },
  'Request: what it refuses': () => outcomes(
    () => new Request('/relative'),
    () => new Request('https://me:word@example.com'),
    ...[{ body: 'x' }, { method: 'CONNECT' }, { method: 'a b' }, { redirect: 'maybe' }, { signal: 1 }, { method: 'POST', body: new ReadableStream() }]
      .map(init => () => new Request('https://example.com', init)),
  ),
  'Request: a clone has its own body, and follows the signal': async () => {
    const stop = new AbortController()
    const request = new Request('https://example.com', { method: 'POST', body: new Blob(['ab']).stream(), duplex: 'half', signal: stop.signal })
    const copy = request.clone()
    const texts = [await request.text(), await copy.text()]
    stop.abort('why')
    return [texts, copy.signal.reason, await outcomes(() => request.clone())]
  },
  'Response: the type of each kind of body': () => Promise.all(
    ['天', bytes('b'), new DataView(bytes('c').buffer), new Blob(['d'], { type: 'a/b' }), new URLSearchParams('e=f'), {}, 0, '', null, undefined].map(async body => {
      const response = new Response(body)
      return [response.headers.get('content-type'), response.body === null, await response.text(), response.bodyUsed]
    })),
  'Response: its makers': () => outcomes(...[
    () => new Response(null, { status: 404, statusText: 'Lost' }),
    () => Response.json([1], { headers: { a: 'b' } }),
    () => Response.redirect('https://example.com/a', 307),
    () => Response.error(),
    () => new Response('', { status: 99 }),
    () => new Response('x', { status: 204 }),
    () => new Response('', { statusText: 'a\nb' }),
    () => Response.json(undefined),
    () => Response.redirect('https://example.com', 200),
  ].map(make => () => {
    const { ok, status, statusText, type, url, redirected, headers } = make()
    return [ok, status, statusText, type, url, redirected, [...headers]]
  })),
  'Response: a body is read once': () => outcomes(
    async () => { const response = new Response('a'); await response.text(); return response.text() },
    async () => { const response = new Response('a'); response.body.getReader(); return response.text() },
    async () => { const response = new Response('a'); await response.body.cancel(); return response.bodyUsed },
    async () => { const response = new Response('a'); await response.text(); return response.body.locked },
    () => new Response('{').json(),
    () => new Response('\ufeff{"a": 1}').json(),
    () => new Response(ReadableStream.from(['not bytes'])).text(),
    async () => (await new Response('a', { headers: { 'content-type': 'Text/HTML; Charset=UTF-8' } }).blob()).type,
  ),
  'Response, Blob: bytes': recorded(['61', '62'], async () => [hex(await new Response('a').bytes()), hex(await new Blob(['b']).bytes())]),
  'fetch: a data URL': () => outcomes(...['data:text/html;base64,5aSp', 'data:,a%20b#c', 'data:', 'ftp://localhost/', 'nothing'].map(url => async () => {
    const response = await fetch(url)
    return [response.status, response.headers.get('content-type'), await response.text()]
  })),
}
