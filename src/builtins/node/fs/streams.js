// `fs.ReadStream` and `fs.WriteStream`.

import { Object, queueMicrotask } from 'host:intrinsics'
import { Buffer } from '../buffer.js'
import { needInteger } from '../errors.js'
import { Readable } from '../stream/readable.js'
import { Writable } from '../stream/writable.js'
import { later, needFile, needOptions, needPath } from './calls.js'
import { files } from './files.js'

export class ReadStream extends Readable {
  /**
   * @param {unknown} path
   * @param {unknown} given
   */
  constructor(path, given) {
    const options = needOptions(given)
    const { start, end = Infinity } = options
    if (end !== Infinity) needInteger(end, 'end', start ?? 0)
    super({ ...options, ...lifeOf(path, options, 'r') })
    begin(this, path, options)
    this.end = end
    this.bytesRead = 0
  }

  /** @param {number} size */
  _read(size) {
    const buffer = Buffer.alloc(Math.min(Math.max(size, 1), this.end + 1 - (this.start ?? 0) - this.bytesRead))
    later(files.read)(this.fd, buffer, { position: placeAfter(this, this.bytesRead) }).then(count => {
      this.bytesRead += count
      this.push(count > 0 ? buffer.subarray(0, count) : null)
    }, error => this.destroy(error))
  }

  /** @param {() => void} [callback] */
  close(callback) { this.destroy(null, callback) }
}

export class WriteStream extends Writable {
  /**
   * @param {unknown} path
   * @param {unknown} given
   */
  constructor(path, given) {
    const options = needOptions(given)
    super({ ...options, ...lifeOf(path, options, 'w'), defaultEncoding: options.encoding })
    begin(this, path, options)
    this.bytesWritten = 0
  }

  /** @type {Unchecked} */
  _writev(writes, done) {
    const parts = writes.map((/** @type {{ chunk: Uint8Array }} */ { chunk }) => chunk)
    later(files.writev)(this.fd, parts, placeAfter(this, this.bytesWritten)).then(count => {
      this.bytesWritten += count
      done()
    }, done)
  }

  /** @param {() => void} [callback] */
  close(callback) {
    if (callback && this.closed) queueMicrotask(callback)
    else if (callback) this.once('close', callback)
    this.end()
  }
}

/** @type {(stream: any, path: unknown, options: Record<string, any>) => void} */
function begin(stream, path, { fd, start }) {
  Object.assign(stream, { path, start, fd: fd === undefined ? null : needFile(fd), pending: fd === undefined })
}

/** @type {(stream: any, count: number) => number | undefined} */
const placeAfter = ({ start }, count) => start === undefined ? undefined : start + count

/**
 * The options by which a stream opens and closes its file.
 * @type {(path: unknown, options: Record<string, any>, usualFlags: string) => object}
 */
function lifeOf(path, { fd, start = 0, flags, mode, autoClose = true }, usualFlags) {
  needInteger(start, 'start')
  if (fd === undefined) needPath(path)
  /** @type {Methods} */
  const hooks = {
    construct(done) {
      if (fd !== undefined) return done()
      later(files.open)(path, flags ?? usualFlags, mode).then(opened => {
        Object.assign(this, { fd: opened, pending: false })
        done()
        this.emit('open', opened)
        this.emit('ready')
      }, done)
    },
    destroy(error, done) {
      if (this.fd === null) return done(error)
      const closing = fd?.close ? fd.close() : later(files.close)(this.fd)
      this.fd = null
      closing.then(() => done(error), (/** @type {unknown} */ failure) => done(error ?? failure))
    },
  }
  return { ...hooks, autoDestroy: autoClose }
}
