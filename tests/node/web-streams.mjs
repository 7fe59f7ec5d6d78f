// Cases for streams.
import { bytes, chunksOf, codes, hex, outcomes, recorded, tick } from './compare.mjs'

export const STREAMS = {
  'ReadableStream: it pulls only as far as its mark': async () => {
    let pulls = 0
    const stream = new ReadableStream({ pull: controller => controller.enqueue(++pulls) }, { highWaterMark: 3 })
    await tick()
    const before = pulls
    const first = await stream.getReader().read()
    await tick()
    return [before, first, pulls, stream.locked]
  },
  'ReadableStream: leaving a loop cancels it, unless told not to': async () => {
    const reasons = []
    const endless = () => new ReadableStream({ pull: controller => controller.enqueue(1), cancel: reason => { reasons.push(`${reason}`) } })
    const kept = endless()
    for await (const chunk of endless()) if (chunk) break
    for await (const chunk of kept.values({ preventCancel: true })) if (chunk) break
    return [reasons, kept.locked, await kept.getReader().read()]
  },
  'ReadableStream: from': () => outcomes(
    () => chunksOf(ReadableStream.from(['a', Promise.resolve('b')])),
    () => chunksOf(ReadableStream.from((async function* () { yield 1; throw new RangeError() })())),
    () => ReadableStream.from(1),
  ),
  'ReadableStream: tee': async () => {
    const [left, right] = ReadableStream.from([1, 2, 3]).tee()
    let reasons
    const branches = new ReadableStream({ cancel: given => { reasons = given } }).tee()
    await Promise.all(branches.map((branch, index) => branch.cancel(index)))
    const failing = new ReadableStream({ pull() { throw new RangeError() } }).tee()
    return [await chunksOf(left), await chunksOf(right), reasons, await outcomes(...failing.map(branch => () => chunksOf(branch)))]
  },
  'ReadableStream: how a pipe ends': async () => {
    const log = []
    const sink = write => new WritableStream({ write, close: () => { log.push('close') }, abort: reason => { log.push(`abort ${reason}`) } })
    const endless = () => new ReadableStream({ pull: controller => controller.enqueue(1), cancel: reason => { log.push(`cancel ${reason}`) } })
    const stop = new AbortController()
    const ends = await outcomes(
      () => ReadableStream.from([1, 2]).pipeTo(sink(async chunk => { log.push(chunk); await tick() })),
      () => ReadableStream.from([3]).pipeTo(sink(chunk => { log.push(chunk) }), { preventClose: true }),
      () => new ReadableStream({ pull: controller => controller.error('source') }).pipeTo(sink()),
      () => endless().pipeTo(sink(() => Promise.reject('sink'))),
      () => endless().pipeTo(sink(() => stop.abort('signal')), { signal: stop.signal }),
      () => endless().pipeTo({}),
    )
    return [ends, log.sort()]
  },
  'ReadableStream: the codes of its errors': () => codes(
    () => { const stream = new ReadableStream(); stream.getReader(); stream.getReader() },
    () => { const stream = new ReadableStream(); stream.getReader(); return stream.cancel() },
    () => new ReadableStream({ type: 'words' }),
    () => new ReadableStream({ pull: 1 }),
    () => new ReadableStream({}, { highWaterMark: -1 }),
    () => new ReadableStream().getReader({ mode: 'byob' }),
    () => new ReadableStreamDefaultController(),
  ),
  'ReadableStreamDefaultController': async () => {
    let controller
    const stream = new ReadableStream({ start: given => { controller = given } }, { highWaterMark: 2 })
    const sizes = [controller.desiredSize]
    controller.enqueue('a')
    controller.close()
    sizes.push(controller.desiredSize)
    const late = await outcomes(() => controller.enqueue('b'), () => controller.close())
    return [controller instanceof ReadableStreamDefaultController, sizes, late, await chunksOf(stream), controller.desiredSize]
  },
  'ReadableStreamDefaultReader': async () => {
    const stream = new ReadableStream()
    const reader = new ReadableStreamDefaultReader(stream)
    const waiting = reader.read()
    reader.releaseLock()
    const released = await outcomes(() => waiting, () => reader.closed, () => reader.read())
    const next = stream.getReader()
    const pending = next.read()
    await next.cancel()
    return [released, await pending, await next.closed]
  },
  'ReadableByteStreamController, ReadableStreamBYOBReader': async () => {
    let isOfBytes
    const stream = new ReadableStream({
      type: 'bytes',
      start(controller) {
        isOfBytes = controller instanceof ReadableByteStreamController
        controller.enqueue(new Uint8Array([1, 2, 3]))
        controller.enqueue(new Uint8Array([4, 5, 6, 7]))
        controller.enqueue(new Uint8Array([8]))
        controller.close()
      },
    })
    const reader = new ReadableStreamBYOBReader(stream)
    const reads = []
    for (const view of [new Uint8Array(2), new Uint16Array(2), new Uint8Array(9), new Uint8Array(1)]) {
      const { value, done } = await reader.read(view)
      reads.push([value.constructor.name, [...value], done])
    }
    return [isOfBytes, reads]
  },
  'ReadableStreamBYOBRequest': async () => {
    const asked = []
    const source = {
      type: 'bytes',
      autoAllocateChunkSize: 8,
      pull({ byobRequest }) {
        asked.push([byobRequest instanceof ReadableStreamBYOBRequest, byobRequest.view.length])
        byobRequest.view.set([9, 8])
        byobRequest.respond(2)
      },
    }
    const own = await new ReadableStream(source).getReader({ mode: 'byob' }).read(new Uint8Array(4))
    const given = await new ReadableStream(source).getReader().read()
    return [asked, [...own.value], [...given.value]]
  },
  'CountQueuingStrategy, ByteLengthQueuingStrategy': () => outcomes(
    ...[CountQueuingStrategy, ByteLengthQueuingStrategy].flatMap(Strategy => [
      () => {
        let room
        new ReadableStream({ start(controller) { controller.enqueue(new Uint8Array(3)); room = controller.desiredSize } }, new Strategy({ highWaterMark: 10 }))
        return room
      },
      () => new Strategy({}),
    ]),
  ),
  'WritableStream: one call at a time, in order': async () => {
    const log = []
    const step = async name => { log.push(`${name} begins`); await tick(); log.push(`${name} ends`) }
    const writer = new WritableStream({ start: () => step('start'), write: step, close: () => step('close') }).getWriter()
    await Promise.all([writer.write('a'), writer.write('b'), writer.close()])
    return log
  },
  'WritableStreamDefaultWriter': async () => {
    const stream = new WritableStream({ write: chunk => chunk === 'bad' ? Promise.reject(new RangeError()) : tick() }, { highWaterMark: 2 })
    const writer = new WritableStreamDefaultWriter(stream)
    const writes = [writer.write(1), writer.write(2)]
    const sizes = [writer.desiredSize]
    await writer.ready
    await Promise.all(writes)
    sizes.push(writer.desiredSize)
    const failures = await outcomes(() => stream.getWriter(), () => writer.write('bad'), () => writer.write(3), () => writer.closed, () => writer.close())
    return [sizes, failures, writer.desiredSize]
  },
  'WritableStreamDefaultController': async () => {
    const log = []
    const writer = new WritableStream({
      write(_, controller) {
        log.push(controller instanceof WritableStreamDefaultController)
        return new Promise(resolve => controller.signal.addEventListener('abort', resolve))
      },
      abort: reason => { log.push(reason) },
    }).getWriter()
    const writes = [writer.write(1).then(() => 'written'), writer.write(2).catch(reason => reason)]
    await tick()
    await writer.abort('enough')
    return [log, await Promise.all(writes)]
  },
  'TransformStream: a write waits for a read': async () => {
    const { readable, writable } = new TransformStream()
    const log = []
    const written = writable.getWriter().write('a').then(() => log.push('written'))
    await tick()
    log.push('reading')
    const read = await readable.getReader().read()
    await written
    return [log, read]
  },
  'TransformStream: a failure reaches both ends': async () => {
    let reason
    const source = new ReadableStream({ pull: controller => controller.enqueue(1), cancel: given => { reason = given.name } })
    const read = await outcomes(() => chunksOf(source.pipeThrough(new TransformStream({ transform() { throw new RangeError() } }))))
    await tick()
    return [read, reason]
  },
  'TransformStreamDefaultController': () => chunksOf(ReadableStream.from([1, 2, 3]).pipeThrough(new TransformStream({
    start: controller => controller.enqueue(controller instanceof TransformStreamDefaultController),
    transform: (chunk, controller) => chunk < 3 ? controller.enqueue(chunk * 2) : controller.terminate(),
    flush: controller => controller.enqueue('never'),
  }))),
  'TextEncoderStream': async () => {
    const halves = ReadableStream.from(['a\ud83d', '\ude42', '', '\ud83d'])
    return (await chunksOf(halves.pipeThrough(new TextEncoderStream()))).map(hex)
  },
  'TextDecoderStream': () => {
    const decoded = (pieces, ...options) => () => chunksOf(ReadableStream.from(pieces.map(piece => new Uint8Array(piece))).pipeThrough(new TextDecoderStream(...options)))
    return outcomes(decoded([[0xe5], [0xa4, 0xa9, 0xe6]]), decoded([[0xcc], [0xec]], 'gbk'), decoded([[0xe5]], 'utf-8', { fatal: true }))
  },
  'CompressionStream, DecompressionStream: there and back': () => outcomes(...['gzip', 'deflate', 'deflate-raw', 'zip'].map(format => async () => {
    const text = '天气 '.repeat(100_000)
    const packed = await new Response(new Blob([text]).stream().pipeThrough(new CompressionStream(format))).blob()
    return [packed.size < 5000, await new Response(packed.stream().pipeThrough(new DecompressionStream(format))).text() === text]
  })),
  'CompressionStream: written before it is read': async () => {
    const { readable, writable } = new CompressionStream('gzip')
    const writer = writable.getWriter()
    await writer.write(bytes('note'))
    writer.close()
    return new Response(readable.pipeThrough(new DecompressionStream('gzip'))).text()
  },
  'DecompressionStream: what zlib packed, whole, cut and spoilt': recorded(['hi', 'throws TypeError', 'throws TypeError', 'throws TypeError'], () => {
    const packed = [120, 156, 203, 200, 4, 0, 1, 59, 0, 210]
    const unpacked = data => () => new Response(new Blob([new Uint8Array(data)]).stream().pipeThrough(new DecompressionStream('deflate'))).text()
    return outcomes(...[packed, packed.slice(0, 5), packed.with(9, 0), [...packed, 1]].map(unpacked))
  }),
}
