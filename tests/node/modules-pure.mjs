// Cases for the modules that need no grant.
import { chunksOf, codes, hex, outcomes, recorded, tick } from './compare.mjs'

export const BYTES = {
  'Buffer: every encoding, both ways': () => ['utf8', 'hex', 'base64', 'base64url', 'latin1', 'ascii', 'utf16le'].flatMap(encoding => [
    Buffer.from('añ中😀?>').toString(encoding), hex(Buffer.from('6é 4a==zz', encoding)), Buffer.byteLength('61626364', encoding),
  ]),
  'Buffer: numbers': () => {
    const buffer = Buffer.alloc(16)
    buffer.writeInt16BE(-2); buffer.writeUInt32LE(0xdeadbeef, 2); buffer.writeDoubleBE(1.5, 6); buffer.writeIntLE(-3, 14, 2)
    return [hex(buffer), buffer.readUIntBE(1, 5), buffer.readFloatLE(4), String(buffer.readBigInt64BE()), hex(buffer.swap32())]
  },
  'Buffer: searching, copying and sharing': () => {
    const buffer = Buffer.from('this is a buffer')
    buffer.slice(0, 4).fill('ab')
    const target = Buffer.alloc(6, '-')
    return [String(buffer), buffer.indexOf('is'), buffer.lastIndexOf('f'), buffer.includes(Buffer.from('a b')), buffer.indexOf(97, -7),
      buffer.copy(target, 1, 10), String(target), target.write('中文', 2), String(Buffer.concat([target, buffer], 9)), JSON.stringify(Buffer.from([1, 257, -1])),
      Buffer.compare(buffer, target), Buffer.from(new Uint16Array([1, 2]).buffer, 1, 2).length, Buffer.from([0xe4, 0xb8]).toString()]
  },
  'Buffer: errors': () => codes(() => Buffer.from(1), () => Buffer.alloc(-1), () => Buffer.alloc(1).readUInt16LE(), () => Buffer.alloc(1).writeUInt8(256),
    () => Buffer.from('a', 'nope'), () => Buffer.concat(['a']), () => Buffer.alloc(3).swap16()),
  'string_decoder': async () => {
    const { StringDecoder } = await import('node:string_decoder')
    return ['utf8', 'utf16le', 'base64'].map(encoding => {
      const decoder = new StringDecoder(encoding)
      return [...Buffer.from('a中😀b').subarray(0, 8)].map(byte => decoder.write(Buffer.of(byte))).join('') + decoder.end()
    })
  },
  'crypto: hashes and keys': async () => {
    const { createHash, createHmac, hkdfSync, pbkdf2Sync, timingSafeEqual } = await import('node:crypto')
    const begun = createHash('SHA256').update('a')
    return [...['md5', 'sha1', 'sha256', 'sha384', 'sha512'].flatMap(name => [
      createHash(name).update('中').update('ff', 'hex').digest('base64url'), createHmac(name, 'k'.repeat(200)).update('x').digest('hex'),
    ]), begun.copy().update('b').digest('hex'), begun.digest().length, hex(pbkdf2Sync('p', 's', 10, 40, 'sha1')), hex(hkdfSync('sha256', 'k', 's', 'i', 40)),
    timingSafeEqual(Buffer.of(1), Buffer.of(2)), await codes(() => begun.digest(), () => createHash('md5').update(1), () => timingSafeEqual(Buffer.of(1), Buffer.of()))]
  },
  'crypto: random values': async () => {
    const { randomBytes, randomInt, randomUUID } = await import('node:crypto')
    const rolls = new Set(Array.from({ length: 200 }, () => randomInt(1, 4)))
    return [randomBytes(70_000).length, [...rolls].sort(), /^[\da-f-]{14}4[\da-f-]{21}$/.test(randomUUID()), await codes(() => randomInt(2, 2), () => randomBytes(-1))]
  },
  'zlib': async () => {
    const zlib = await import('node:zlib')
    const { promisify } = await import('node:util')
    const text = '中文 text '.repeat(5000)
    const pairs = [['gzip', 'gunzip'], ['gzip', 'unzip'], ['deflate', 'inflate'], ['deflateRaw', 'inflateRaw'], ['brotliCompress', 'brotliDecompress']]
    const whole = []
    for (const [pack, unpack] of pairs) whole.push(String(await promisify(zlib[unpack])(zlib[`${pack}Sync`](text))) === text)
    return [whole, String(zlib.gunzipSync(Buffer.concat([zlib.gzipSync('a'), zlib.gzipSync('b')]))), String(zlib.inflateSync(Buffer.from('eJzLyAQAATsA0g==', 'base64'))),
      await codes(() => zlib.gunzipSync('not packed'), () => zlib.gunzipSync(zlib.gzipSync(text).subarray(0, 30)), () => zlib.gunzipSync(zlib.gzipSync(text), { maxOutputLength: 9 }))]
  },
}

export const TEXT = {
  'path': async () => {
    const path = await import('node:path')
    const paths = ['', '.', '..', '/', '//a//b/', 'a/./b/../c.tar.gz', '../../a', '/../a', '.hidden', 'a.', '/a/b/.x.y', 'a/b/']
    return [paths.map(one => [path.normalize(one), path.dirname(one), path.basename(one), path.extname(one), path.parse(one), path.isAbsolute(one), path.format(path.parse(one))]),
      paths.flatMap(one => paths.map(other => [path.join(one, other), path.resolve('/w', one, other), path.relative(`/w/${one}`, `/w/${other}`)])),
      path.basename('a.js', '.js'), path.format({ dir: 'a', name: 'b', ext: 'c' }), await codes(() => path.join(1), () => path.resolve(null))]
  },
  'querystring': async () => {
    const { parse, stringify, unescape } = await import('node:querystring')
    return [parse('a=1&a=2&b&c=%E4%B8%AD+x&=z&d=%zz&e==1'), parse('a:1;b:2', ';', ':'), stringify({ a: [1, 'b c'], d: null, e: true, '中': "!'*", f: {} }), unescape('%41%')]
  },
  'url': async () => {
    const url = await import('node:url')
    const parts = ({ protocol, auth, host, port, hostname, hash, search, query, pathname, path, href }) => [protocol, auth, host, port, hostname, hash, search, query, pathname, path, href]
    return [['http://u:p@A.test:8080/a/b?x=1&x=2#h', '/only/path?q', 'mailto:a@b.test', 'https://a.test'].map(one => parts(url.parse(one, true))),
      url.resolve('http://a.test/b/c', '../d?e'), url.resolve('/one/two', 'three'), url.format({ protocol: 'https', hostname: 'a.test', pathname: 'p', query: { q: '中' } }),
      url.pathToFileURL('/a b/#?%中').href, url.fileURLToPath('file:///a%20b'), url.domainToASCII('中文.test'),
      await codes(() => url.fileURLToPath('http://a.test/'), () => url.fileURLToPath('file:///a%2Fb'))]
  },
  'util.format': async () => {
    const { format } = await import('node:util')
    return [format('%s %d %i %f %j %O %% %c|', 'a', '4.5', '4.5', '1e3', { a: 1 }, [1], 'x', 'rest', { b: 2 }), format('%s %s', 1n, -0), format('%s'), format(1, 'a'), format('%s', { a: { b: { c: 1 } } })]
  },
  'util.parseArgs': async () => {
    const { parseArgs } = await import('node:util')
    const options = { all: { type: 'boolean', short: 'a' }, name: { type: 'string', short: 'n', multiple: true }, mode: { type: 'string', default: 'x' } }
    return [parseArgs({ args: ['-an1', '--name=2', 'file', '--', '-a'], options, allowPositionals: true }),
      await codes(...[['--nope'], ['--name'], ['file']].map(args => () => parseArgs({ args, options })))]
  },
}

export const VALUES = {
  'util.inspect': async () => {
    const { inspect } = await import('node:util')
    const cycle = { name: 'c' }
    cycle.self = cycle
    class Point { x = 1 }
    const holes = [1]
    holes[3] = 2
    return ["it's", -0, 1n, Symbol('s'), holes, { a: { b: { c: { d: 1 } } }, 'b-c': null, get g() { return 1 } }, cycle, new Point(), Point, function named() {}, async () => {},
      new Map([['k', new Set([1])]]), new Date(0), /a/gi, Buffer.from('hi'), new Uint8Array(3), Object.create(null), Object('s'), Promise.resolve(4),
      Array.from({ length: 120 }, (_, index) => index), { long: 'x'.repeat(50), longer: ['y'.repeat(40), 'z'.repeat(40)] }, { [inspect.custom]: () => 'mine' },
    ].map(value => inspect(value))
  },
  'util: functions': async () => {
    const { callbackify, inherits, isDeepStrictEqual, promisify, stripVTControlCharacters, types } = await import('node:util')
    function Parent() {}
    function Child() {}
    inherits(Child, Parent)
    const pairs = [[[1], ['1']], [NaN, NaN], [0, -0], [new Set([{ a: 1 }]), new Set([{ a: 1 }])], [new Map([[1, 2]]), new Map([[1, 3]])], [new Date(1), new Date(2)], [{}, Object.create(null)]]
    return [new Child() instanceof Parent, await promisify(callbackify(async n => n + 1))(1), await promisify(setTimeout)(1, 'late'), pairs.map(pair => isDeepStrictEqual(...pair)),
      stripVTControlCharacters('\x1b[1;31mred\x1b[0m'), [new Date(), new Map(), Promise.resolve(), new Error(), Buffer.of(), async () => {}].map(value =>
        ['isDate', 'isMap', 'isPromise', 'isNativeError', 'isUint8Array', 'isTypedArray', 'isAsyncFunction'].filter(name => types[name](value)))]
  },
  'assert': async () => {
    const { default: assert } = await import('node:assert')
    const fails = () => { throw new TypeError('bad value') }
    return codes(() => assert(0), () => assert.equal(1, '1'), () => assert.strict.equal(1, '1'), () => assert.deepEqual([1], ['1']), () => assert.deepStrictEqual([1], ['1']),
      () => assert.throws(fails, /bad/), () => assert.throws(fails, RangeError), () => assert.throws(fails, { name: 'TypeError', message: /val/ }), () => assert.throws(() => {}),
      () => assert.rejects(async () => {}), () => assert.match('a', /b/), () => assert.ifError(null), () => assert.notDeepStrictEqual({}, {}))
  },
  'os and process': async () => {
    const os = await import('node:os')
    return [os.EOL, os.platform(), os.arch(), os.type(), os.hostname(), os.release(), os.tmpdir(), os.constants.signals.SIGTERM, process.platform, process.arch, process.cwd(),
      typeof process.hrtime.bigint(), process.hrtime(process.hrtime()).length, String(process), global === globalThis, (await import('process')).default === process]
  },
  'module': recorded([true, false, true, 'a/b'], async () => {
    const { builtinModules, createRequire, isBuiltin } = await import('node:module')
    return [isBuiltin('node:fs'), isBuiltin('lodash'), builtinModules.includes('path'), createRequire(`${process.cwd()}/a.js`)('path').join('a', 'b')]
  }),
}

export const FLOW = {
  'events': async () => {
    const { EventEmitter, on, once } = await import('node:events')
    const emitter = new EventEmitter()
    const heard = []
    const hear = name => value => heard.push(`${name} ${value}`)
    emitter.on('newListener', hear('new')).once('a', hear('once')).prependListener('a', hear('first'))
    const results = [emitter.emit('a', 1), emitter.emit('a', 2), emitter.emit('b'), emitter.listenerCount('a'), emitter.eventNames()]
    const each = on(emitter.removeAllListeners(), 'n')
    const next = once(emitter, 'n')
    emitter.emit('n', 1, 2)
    return [heard, results, await next, (await each.next()).value, await each.return().then(() => emitter.listenerCount('n')),
      await codes(() => emitter.emit('error', 'text'), () => emitter.on('a', 1), () => once(emitter, 'x', { signal: AbortSignal.abort() }))]
  },
  'timers': async () => {
    const timers = await import('node:timers/promises')
    const order = []
    clearTimeout(+setTimeout(() => order.push('never'), 1))
    setImmediate(() => order.push('immediate'))
    process.nextTick(word => order.push(word), 'tick')
    const timer = setTimeout(() => order.push('timeout'), 20)
    order.push(timer.unref().hasRef(), timer.ref().refresh() === timer)
    order.push(await timers.setTimeout(40, 'awaited'))
    return [order, await codes(() => timers.setTimeout(1, 0, { signal: AbortSignal.abort() }))]
  },
  'stream: pipes and back-pressure': async () => {
    const { PassThrough, Readable, Transform, Writable } = await import('node:stream')
    const { pipeline } = await import('node:stream/promises')
    const written = []
    const slow = new Writable({ highWaterMark: 2, write(chunk, _, done) { written.push(String(chunk)); tick().then(() => done()) } })
    const upper = new Transform({ transform(chunk, _, done) { done(null, String(chunk).toUpperCase()) }, flush(done) { done(null, '!') } })
    await pipeline(Readable.from(['a', 'b']), async function* (source) { for await (const chunk of source) yield chunk + chunk }, upper, slow)
    const through = new PassThrough({ highWaterMark: 2, encoding: 'utf8' })
    const room = [through.write(Buffer.from('中').subarray(0, 1)), through.write(Buffer.from('中文').subarray(1))]
    return [written.join(''), slow.writableFinished, room[1], (await chunksOf(through.end())).join('')]
  },
  'stream: events and errors': async () => {
    const { Readable, Writable } = await import('node:stream')
    const { finished, pipeline } = await import('node:stream/promises')
    const heard = []
    const source = Readable.from([1, 2])
    for (const name of ['data', 'end', 'close']) source.on(name, value => heard.push(value ?? name))
    await finished(source)
    await tick()
    const failing = () => new Writable({ write(_, __, done) { done(new RangeError('full')) } })
    const ended = new Writable({ write(_, __, done) { done() } }).on('error', () => {}).end()
    return [heard, await outcomes(() => pipeline(Readable.from(['a']), failing())),
      await codes(() => finished(new Readable({ read() {} }).destroy()), () => failing().write(1), () => new Promise((_, reject) => ended.write('a', reject)))]
  },
}
