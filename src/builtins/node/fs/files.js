// The jobs of `node:fs` that concern one file.

import { ArrayBuffer, Boolean, Date, Number } from 'host:intrinsics'
import { needBytes } from '../buffer-text.js'
import { Buffer, present } from '../buffer.js'
import { needInteger, needObject, wrongType } from '../errors.js'
import { constants, needDescriptor, needFile, needFlags, needMode, needOptions, needPath, presentPath } from './calls.js'
import { Stats } from './entries.js'

/** @type {Record<string, import('./calls.js').Job>} */
export const files = {
  * readFile(file, options) {
    const { encoding, flag, signal } = needOptions(options)
    return present(yield { syscall: 'readFile', file: needFile(file), flags: needFlags(flag ?? 'r'), signal }, encoding)
  },

  * writeFile(file, data, options) {
    const { encoding, flag, mode, flush, signal } = needOptions(options)
    const how = { flags: needFlags(flag ?? 'w'), mode: needMode(mode, 0o666), flush: Boolean(flush), signal }
    yield { syscall: 'writeFile', file: needFile(file), data: needBytes(data, 'the data', encoding), ...how }
  },

  appendFile(file, data, given) {
    const options = needOptions(given)
    return files.writeFile(file, data, { ...options, flag: options.flag ?? 'a' })
  },

  * copyFile(from, to, mode) {
    const exclusive = Boolean(needInteger(mode ?? 0, 'the mode', 0, 7) & constants.COPYFILE_EXCL)
    const call = { syscall: 'copyfile', path: needPath(from), dest: needPath(to), exclusive }
    for (let offset = 0; offset !== undefined;) offset = yield { ...call, offset }
  },

  * open(path, flags, mode) {
    return yield { syscall: 'open', path: needPath(path), flags: needFlags(flags ?? 'r'), mode: needMode(mode, 0o666) }
  },

  * read(fd, buffer, ...rest) {
    if (!ArrayBuffer.isView(buffer)) throw wrongType('the buffer', 'a Buffer or another typed array', buffer)
    const { part, position } = rangeOf(buffer, rest)
    const bytes = yield { syscall: 'read', fd: needDescriptor(fd), length: part.length, position }
    part.set(bytes)
    return bytes.length
  },

  * write(fd, data, ...rest) {
    const { part, position } = typeof data === 'string' ? rangeOf(Buffer.from(data, rest[1]), [{ position: rest[0] }]) : rangeOf(data, rest)
    yield { syscall: 'write', fd: needDescriptor(fd), data: part, position }
    return part.length
  },

  writev: (fd, parts, position) => files.write(fd, Buffer.concat(parts), { position }),
  stat: (path, options) => describe({ syscall: 'stat', path: needPath(path) }, options),
  lstat: (path, options) => describe({ syscall: 'lstat', path: needPath(path) }, options),
  fstat: (fd, options) => describe({ syscall: 'fstat', fd: needDescriptor(fd) }, options),
  truncate: (path, length) => truncate(needPath(path), length),
  ftruncate: (fd, length) => truncate(needDescriptor(fd), length),
  utimes: (path, accessed, modified) => setTimes(needPath(path), accessed, modified),
  futimes: (fd, accessed, modified) => setTimes(needDescriptor(fd), accessed, modified),

  * close(fd) { yield { syscall: 'close', fd: needDescriptor(fd) } },
  * fsync(fd) { yield { syscall: 'fsync', fd: needDescriptor(fd) } },
  * fdatasync(fd) { yield* files.fsync(fd) },
  * fchmod(fd, mode) { yield { syscall: 'fchmod', fd: needDescriptor(fd), mode: needMode(mode) } },
  * chmod(path, mode) { yield { syscall: 'chmod', path: needPath(path), mode: needMode(mode) } },
  * access(path, mode) { yield { syscall: 'access', path: needPath(path), mode: needInteger(mode ?? 0, 'the mode', 0, 7) } },
  * unlink(path) { yield { syscall: 'unlink', path: needPath(path) } },
  * rename(from, to) { yield { syscall: 'rename', path: needPath(from), dest: needPath(to) } },
  * link(from, to) { yield { syscall: 'link', path: needPath(from), dest: needPath(to) } },
  * symlink(target, path) { yield { syscall: 'symlink', path: needPath(target), dest: needPath(path) } },
  * readlink(path, options) { return presentPath(yield { syscall: 'readlink', path: needPath(path) }, needOptions(options).encoding) },
  * realpath(path, options) { return presentPath(yield { syscall: 'realpath', path: needPath(path) || '.' }, needOptions(options).encoding) },
}

/** @type {import('./calls.js').Job} */
function* describe(call, options) {
  try {
    return new Stats(yield call, options?.bigint)
  } catch (/** @type {any} */ error) {
    if (options?.throwIfNoEntry === false && ['ENOENT', 'ENOTDIR'].includes(error.code)) return undefined
    throw error
  }
}

/** @type {import('./calls.js').Job} */
function* truncate(file, length = 0) {
  yield { syscall: 'ftruncate', file, length: Math.max(needInteger(length, 'the length', Number.MIN_SAFE_INTEGER), 0) }
}

/** @type {import('./calls.js').Job} */
function* setTimes(file, ...given) {
  const times = given.map(time => {
    const seconds = time instanceof Date ? time.getTime() / 1000 : Number(time ?? NaN)
    if (!Number.isFinite(seconds)) throw wrongType('a time', 'a Date or a number of seconds', time)
    return typeof time === 'number' && time < 0 ? Date.now() / 1000 : seconds
  })
  yield { syscall: 'utime', file, times }
}

/**
 * The part of a buffer and the place in a file, given as three numbers or as one object.
 * @type {(buffer: unknown, given: any[]) => { part: Uint8Array, position?: number }}
 */
function rangeOf(buffer, [first, ...rest]) {
  const bytes = needBytes(buffer, 'the buffer')
  const isObject = typeof first === 'object' && first !== null
  const { offset, length, position } = isObject ? needObject(first, 'the options') : { offset: first, length: rest[0], position: rest[1] }
  const start = needInteger(offset ?? 0, 'the offset', 0, bytes.length)
  const part = bytes.subarray(start, start + needInteger(length ?? bytes.length - start, 'the length', 0, bytes.length - start))
  const place = needInteger(typeof position === 'bigint' ? Number(position) : position ?? -1, 'the position', -1)
  return { part, position: place < 0 ? undefined : place }
}
