// `ChildProcess`.

import { Object, Promise, Symbol, queueMicrotask } from 'host:intrinsics'
import { Buffer } from './buffer.js'
import { needSignal, spawnError } from './child-request.js'
import { start } from './child.rs'
import { signals } from './errno.rs'
import { abortError, onAbort } from './errors.js'
import { EventEmitter } from './events.js'
import { Readable } from './stream/readable.js'
import { Writable } from './stream/writable.js'
import * as timers from './timers.rs'

export class ChildProcess extends EventEmitter {
  /** @type {((signal: number) => boolean) | undefined} Only while it runs. */
  #send
  /** @type {number | null} */
  exitCode = null
  /** @type {string | null} */
  signalCode = null
  killed = false
  connected = false

  /**
   * @param {import('./child.rs').Request} request
   * @param {Record<string, any>} options
   */
  constructor(request, { signal, timeout, killSignal }) {
    super()
    needSignal(killSignal)
    const child = start(request)
    this.pid = child.pid
    this.spawnfile = request.argv[0]
    this.spawnargs = request.argv
    this.stdin = child.stdin ? writableOf(child.stdin, !child.failure) : null
    this.stdout = child.stdout ? readableOf(child.stdout) : null
    this.stderr = child.stderr ? readableOf(child.stderr) : null
    this.stdio = [this.stdin, this.stdout, this.stderr]
    const outputsClosed = Promise.all([this.stdout, this.stderr].map(stream => stream && new Promise(resolve => stream.once('close', resolve))))
    const close = () => {
      this.#letGo()
      outputsClosed.then(() => this.emit('close', this.exitCode, this.signalCode))
    }
    if (child.failure) {
      const error = Object.assign(spawnError('spawn', child.failure.code, request.argv), { cause: child.failure })
      timers.setImmediate(() => {
        this.exitCode = /** @type {any} */ (error).errno
        close()
        this.emit('error', error)
      })
      return
    }

    this.#send = child.signal
    queueMicrotask(() => this.emit('spawn'))
    const timer = timeout > 0 ? timers.setTimeout(() => this.kill(killSignal), timeout) : 0
    const stopListening = onAbort(signal, () => this.kill(killSignal) && this.emit('error', abortError(signal)))
    child.exited.then(outcome => {
      this.#send = undefined
      timers.clear(timer)
      stopListening()
      this.exitCode = outcome.exitCode
      this.signalCode = outcome.signal
      close()
      this.emit('exit', this.exitCode, this.signalCode)
    })
  }

  /** @param {string | number} [signal] */
  kill(signal) {
    const number = needSignal(signal)
    if (!this.#send?.(number)) return false
    this.killed = true
    // iSH cannot end a process that is blocked on a pipe.
    if (number === signals.SIGKILL || number === signals.SIGTERM) this.#letGo()
    return true
  }

  // A child ends with its plugin, whatever is asked here.
  ref() {}
  unref() {}

  [Symbol.dispose]() { this.kill() }

  /** Closes its input, and drains the output that nobody has asked for. */
  #letGo() {
    this.stdin?.destroy()
    queueMicrotask(() => {
      for (const stream of [this.stdout, this.stderr]) if (stream?.readableFlowing === null) stream.resume()
    })
  }
}

/** @param {import('./child.rs').Source} source */
function readableOf(source) {
  return new Readable(/** @type {Methods} */ ({
    read() {
      const bytes = source.take()
      if (bytes?.length === 0) source.ready().then(() => this.destroyed || this._read())
      else this.push(bytes ?? null)
    },
    destroy(error, done) {
      source.close()
      done(error)
    },
  }))
}

/** @type {(sink: import('./child.rs').Sink, hasStarted: boolean) => any} */
function writableOf(sink, hasStarted) {
  return new Writable(/** @type {Methods} */ ({
    writev(writes, done) {
      if (!hasStarted) return done()
      const bytes = Buffer.concat(writes.map((/** @type {{ chunk: Uint8Array }} */ { chunk }) => chunk))
      sink.write(bytes).then(() => done(), done)
    },
    destroy(error, done) {
      sink.close()
      done(error)
    },
  }))
}
