// `FileHandle` and `Dir`.

import { ArrayBuffer, Error, Object, Symbol } from 'host:intrinsics'
import { Buffer } from '../buffer.js'
import { importScript } from '../catalog.rs'
import { coded } from '../errors.js'
import { withCallback } from '../steps.js'
import { later, needPath, systemError } from './calls.js'
import { files } from './files.js'
import { trees } from './trees.js'

/** Few plugins use them, so the code of streams is not loaded with the rest. */
export const streams = () => importScript('node/fs/streams.js')

export class FileHandle {
  /** @param {number} fd */
  constructor(fd) { this.fd = fd }

  async close() {
    const { fd } = this
    this.fd = -1
    if (fd >= 0) await later(files.close)(fd)
  }

  /** @type {Unchecked} */
  async read(...args) {
    const [buffer, ...range] = ArrayBuffer.isView(args[0]) ? args : [args[0]?.buffer ?? Buffer.alloc(16384), args[0]]
    return { bytesRead: await onFile(this, 'read', [buffer, ...range]), buffer }
  }

  /** @type {Unchecked} */
  async write(...args) { return { bytesWritten: await onFile(this, 'write', args), buffer: args[0] } }
  /** @type {Unchecked} */
  async writev(...args) { return { bytesWritten: await onFile(this, 'writev', args), buffers: args[0] } }
  /** @type {Unchecked} */
  createReadStream(options) { return new (streams().ReadStream)(undefined, { ...options, fd: this }) }
  /** @type {Unchecked} */
  createWriteStream(options) { return new (streams().WriteStream)(undefined, { ...options, fd: this }) }

  [Symbol.asyncDispose]() { return this.close() }
}

const JOBS_OF_HANDLES = {
  readFile: 'readFile', writeFile: 'writeFile', appendFile: 'appendFile', stat: 'fstat', truncate: 'ftruncate',
  chmod: 'fchmod', utimes: 'futimes', sync: 'fsync', datasync: 'fdatasync',
}
for (const [name, job] of Object.entries(JOBS_OF_HANDLES)) {
  Object.assign(FileHandle.prototype, /** @type {Methods} */ ({ [name](...args) { return onFile(this, job, args) } }))
}

/** @type {(handle: FileHandle, job: string, args: unknown[]) => Promise<any>} */
async function onFile({ fd }, job, args) {
  if (fd < 0) throw systemError('EBADF', { syscall: job })
  return later(files[job])(fd, ...args)
}

/** It has read the whole folder when it is made, so it holds no descriptor. */
export class Dir {
  /** @type {unknown[] | undefined} */
  #rest

  /**
   * @param {string} path
   * @param {unknown[]} entries
   */
  constructor(path, entries) {
    this.path = path
    this.#rest = entries.reverse()
  }

  readSync() { return this.#open().pop() ?? null }

  closeSync() {
    this.#open()
    this.#rest = undefined
  }

  /** @param {Function} [callback] */
  read(callback) { return answer(async () => this.readSync(), callback) }
  /** @param {Function} [callback] */
  close(callback) { return answer(async () => this.closeSync(), callback) }

  async * [Symbol.asyncIterator]() {
    try {
      for (let entry = this.readSync(); entry; entry = this.readSync()) yield entry
    } finally {
      this.#rest = undefined
    }
  }

  #open() {
    if (!this.#rest) throw coded(Error, 'ERR_DIR_CLOSED', 'the folder has been closed')
    return this.#rest
  }
}

/** @type {(start: () => Promise<unknown>, callback?: Function) => any} */
const answer = (start, callback) => callback ? withCallback(start)(callback) : start()

/** @type {import('./calls.js').Job} */
export function* opendir(path, options) {
  return new Dir(needPath(path), yield* trees.readdir(path, { ...options, withFileTypes: true }))
}
