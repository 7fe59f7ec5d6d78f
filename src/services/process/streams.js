// A child's pipes, with the parts of Node's streams that plugins use.

/**
 * @typedef {{ take(): Uint8Array | undefined, ready(): Promise<void>, ended(): Promise<void>, close(): void }} Source
 *   `take` gives no bytes while there are none yet, and undefined at the end.
 * @typedef {{ write(bytes: Uint8Array): Promise<void>, close(): void }} Sink
 * @typedef {(value?: any) => void} Listener
 */

/** With this much unwritten, `write` asks its caller to wait for `drain`. */
const HIGH_WATER = 65536
const EMIT = Symbol()
const EMIT_LAST = Symbol()
const FLOW = Symbol()

class Emitter {
  /** @type {{ event: string, listener: Listener, once: boolean }[]} */
  #listeners = []

  /** @type {(event: string, listener: Listener, once?: boolean) => this} */
  on(event, listener, once = false) {
    this.#listeners.push({ event, listener, once })
    return this
  }

  /** @type {(event: string, listener: Listener) => this} */
  once(event, listener) { return this.on(event, listener, true) }

  /** @type {(event: string, listener: Listener) => this} */
  off(event, listener) {
    const index = this.#listeners.findLastIndex(entry => entry.event === event && entry.listener === listener)
    if (index >= 0) this.#listeners.splice(index, 1)
    return this
  }

  /** @type {(event: string, value?: unknown) => void} */
  [EMIT](event, value) {
    for (const { listener, once } of this.#listeners.filter(entry => entry.event === event)) {
      if (once) this.off(event, listener)
      // As an unhandled rejection, a listener's error is logged and the stream goes on.
      try { listener.call(this, value) } catch (error) { Promise.reject(error) }
    }
  }

  /** @type {(event: string) => void} Those who hear it now will not hear it again. */
  [EMIT_LAST](event) {
    for (const entry of this.#listeners) entry.once ||= entry.event === event
    this[EMIT](event)
  }
}

class Readable extends Emitter {
  #source
  /** @type {TextDecoder | undefined} */
  #decoder
  /** @type {boolean | undefined} Undefined until the plugin has chosen. */
  #flowing
  #iterated = false
  #waiting = false
  #closed = false

  /** @param {Source} source */
  constructor(source) {
    super()
    this.#source = source
  }

  /** @type {(event: string, listener: Listener, once?: boolean) => this} */
  on(event, listener, once) {
    if (event === 'data' && this.#flowing === undefined) this.resume()
    if (event === 'end' || event === 'close') this.#closeIfUnread()
    return super.on(event, listener, once)
  }

  /** @param {string} encoding */
  setEncoding(encoding) {
    this.#decoder = new TextDecoder(encoding, { ignoreBOM: true })
    return this
  }

  pause() {
    this.#flowing = false
    return this
  }

  resume() {
    this.#flowing = true
    this.#flowWhenReady()
    return this
  }

  destroy() {
    if (this.#closed) return
    this.#closed = true
    this.#source.close()
    queueMicrotask(() => this[EMIT]('close'))
  }

  async* [Symbol.asyncIterator]() {
    this.#iterated = true
    try {
      while (!this.#closed) {
        await this.#source.ready()
        const chunk = this.#read()
        if (chunk?.length) yield chunk
      }
    } finally {
      this.destroy()
    }
  }

  /** Emits what has come so far. */
  [FLOW]() {
    while (this.#flowing && !this.#closed) {
      const chunk = this.#read()
      if (!chunk?.length) return this.#flowWhenReady()
      this[EMIT]('data', chunk)
    }
  }

  /** A pipe that nobody reads still tells of its end. What it holds stays there for a reader who comes later. */
  async #closeIfUnread() {
    await this.#source.ended()
    if (this.#flowing !== undefined || this.#iterated || this.#closed) return
    this[EMIT_LAST]('end')
    this[EMIT_LAST]('close')
  }

  async #flowWhenReady() {
    if (this.#waiting || this.#closed) return
    this.#waiting = true
    await this.#source.ready()
    this.#waiting = false
    this[FLOW]()
  }

  #read() {
    const bytes = this.#source.take()
    const chunk = this.#decoder?.decode(bytes, { stream: bytes !== undefined }) ?? bytes
    if (bytes === undefined && !chunk && !this.#closed) {
      this[EMIT]('end')
      this.destroy()
    }
    return chunk
  }
}

class Writable extends Emitter {
  #sink
  #queue = Promise.resolve()
  #unwritten = 0
  #owesDrain = false
  #ending = false
  #closed = false

  /** @param {Sink} sink */
  constructor(sink) {
    super()
    this.#sink = sink
  }

  /** @type {(chunk: string | Uint8Array, ...rest: unknown[]) => boolean} */
  write(chunk, ...rest) {
    const bytes = typeof chunk === 'string' ? new TextEncoder().encode(chunk) : chunk
    if (!(bytes instanceof Uint8Array)) throw new TypeError('write takes a string or a Uint8Array')
    const written = /** @type {Listener | undefined} */ (rest.find(argument => typeof argument === 'function'))
    const isLate = this.#ending
    this.#unwritten += bytes.length
    this.#queue = this.#queue.then(() => this.#send(bytes, isLate)).then(error => {
      if (written) queueMicrotask(() => written(error))
    })
    this.#owesDrain ||= this.#unwritten >= HIGH_WATER
    return !this.#owesDrain
  }

  /** @param {string | Uint8Array} [chunk] */
  end(chunk) {
    if (chunk !== undefined) this.write(chunk)
    this.#ending = true
    this.#queue = this.#queue.then(() => this.destroy())
  }

  destroy() {
    if (this.#closed) return
    this.#closed = true
    this.#sink.close()
    // A write that is in flight has the pipe, and gives it back when it is done.
    this.#queue = this.#queue.then(() => this.#sink.close())
    queueMicrotask(() => this[EMIT]('close'))
  }

  /** @type {(bytes: Uint8Array, isLate: boolean) => Promise<unknown>} Gives the error, if there is one. */
  async #send(bytes, isLate) {
    try {
      if (isLate || this.#closed) throw new Error('the input of the child has been ended')
      await this.#sink.write(bytes)
    } catch (error) {
      this[EMIT]('error', error)
      this.destroy()
      return error
    }
    if ((this.#unwritten -= bytes.length) === 0 && this.#owesDrain) {
      this.#owesDrain = false
      this[EMIT]('drain')
    }
  }
}

/** @type {(handle: { done: Promise<unknown> }, pipes: { stdin?: Sink, stdout?: Source, stderr?: Source }) => object} */
function withStreams(handle, pipes) {
  const [stdout, stderr] = [pipes.stdout, pipes.stderr].map(source => source && new Readable(source))
  const stdin = pipes.stdin && new Writable(pipes.stdin)
  // Whoever awaits the outcome has heard all the output by then.
  const done = handle.done.finally(() => { stdout?.[FLOW](); stderr?.[FLOW](); stdin?.destroy() })
  return { ...handle, done, stdin, stdout, stderr }
}

export default () => withStreams
