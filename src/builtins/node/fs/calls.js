// Reads the arguments that the functions of `node:fs` share, and makes the calls that their jobs yield.

import { Error, Object, Uint8Array } from 'host:intrinsics'
import { needBytes, needEncoding } from '../buffer-text.js'
import { present } from '../buffer.js'
import { decode } from '../encodings.rs'
import { errno, meaningOf, openFlags } from '../errno.rs'
import { checkSignal, needInteger, wrongType, wrongValue } from '../errors.js'
import { fileURLToPath, isUrl } from '../file-url.js'
import { runLater, runNow } from '../steps.js'
import { callLater, callNow } from './mod.rs'

/**
 * It yields calls, and gets their answers. For `{ ask }` it gets that value, which is awaited if the job may wait.
 * @typedef {(...args: any[]) => import('../steps.js').Steps} Job
 */
/** @typedef {import('./mod.rs').Call & { data?: Uint8Array }} Call */

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_SYNC } = openFlags

export const constants = Object.freeze({
  ...openFlags,
  F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, COPYFILE_EXCL: 1, COPYFILE_FICLONE: 2, COPYFILE_FICLONE_FORCE: 4,
  S_IFMT: 0o170000, S_IFREG: 0o100000, S_IFDIR: 0o40000, S_IFCHR: 0o20000, S_IFBLK: 0o60000, S_IFIFO: 0o10000,
  S_IFLNK: 0o120000, S_IFSOCK: 0o140000,
  S_IRWXU: 0o700, S_IRUSR: 0o400, S_IWUSR: 0o200, S_IXUSR: 0o100, S_IRWXG: 0o70, S_IRGRP: 0o40, S_IWGRP: 0o20, S_IXGRP: 0o10,
  S_IRWXO: 0o7, S_IROTH: 0o4, S_IWOTH: 0o2, S_IXOTH: 0o1,
})

/** @type {(job: Job) => Unchecked} */
export const now = job => (...args) => runNow(job(...args), ({ data, ...call }) => {
  if ('ask' in call) return call.ask
  try {
    return callNow(call, data)
  } catch (error) {
    throw described(error, call)
  }
})

/** @type {(job: Job) => (...args: any[]) => Promise<any>} */
export const later = job => (...args) => runLater(job(...args), async ({ data, signal, ...call }) => {
  if ('ask' in call) return call.ask
  checkSignal(signal)
  try {
    return await callLater(call, data)
  } catch (error) {
    throw described(error, call)
  }
})

/**
 * The error that the system would have given.
 * @type {(code: string, call: Call) => Error}
 */
export const systemError = (code, call) =>
  described(Object.assign(new Error(meaningOf(errno[code])), { errno: -errno[code], code }), call)

/** @type {(error: any, call: Call) => Error} */
function described(error, call) {
  if (typeof error?.errno !== 'number') return error
  let { syscall, path = typeof call.file === 'string' ? call.file : undefined } = call
  if (syscall === 'readFile' && error.code === 'EISDIR') [syscall, path] = ['read', undefined]
  else if (['readFile', 'writeFile', 'ftruncate'].includes(syscall) && path !== undefined) syscall = 'open'
  const places = [path, call.dest].filter(place => place !== undefined).map(place => ` '${place}'`).join(' ->')
  error.message = `${error.code}: ${error.message}, ${syscall}${places}`
  return Object.assign(error, { syscall }, path !== undefined && { path }, call.dest !== undefined && { dest: call.dest })
}

/** @param {any} given */
export function needPath(given) {
  let path = given
  if (isUrl(given)) path = fileURLToPath(given)
  else if (given instanceof Uint8Array) path = decode(given, 'utf8')
  if (typeof path !== 'string') throw wrongType('the path', 'a string, a Buffer or a URL', given)
  if (path.includes('\0')) throw wrongValue('the path', 'without null bytes', path)
  return path.toWellFormed()
}

/** @type {(fd: unknown) => number} */
export const needDescriptor = fd => needInteger(fd, 'the descriptor', 0, 2 ** 31 - 1)

/**
 * A path, a descriptor, or a `FileHandle`.
 * @type {(file: any) => string | number}
 */
export const needFile = file => typeof (file?.fd ?? file) === 'number' ? needDescriptor(file.fd ?? file) : needPath(file)

/**
 * A string stands for the encoding.
 * @type {(given: any) => Record<string, any>}
 */
export function needOptions(given) {
  const options = typeof given === 'string' ? { encoding: given } : given ?? {}
  if (typeof options !== 'object') throw wrongType('the options', 'a string or an object', given)
  try {
    if (options.encoding !== 'buffer') needEncoding(options.encoding)
  } catch {
    throw wrongValue('the encoding', 'one that Buffer knows', options.encoding)
  }
  return options
}

/** @type {(mode: unknown, otherwise?: number) => number} */
export function needMode(mode, otherwise) {
  if (typeof mode === 'string' && !/^[0-7]+$/.test(mode)) throw wrongValue('the mode', 'a number, or octal digits', mode)
  return needInteger(typeof mode === 'string' ? parseInt(mode, 8) : mode ?? otherwise, 'the mode', 0, 2 ** 32 - 1) & 0o7777
}

/** @param {any} flags */
export function needFlags(flags) {
  if (typeof flags === 'number') return needInteger(flags, 'the flags', 0, 2 ** 31 - 1)
  if (!/^(rs?|sr|wx?|xw|a[xs]?|[xs]a)\+?$/.test(flags)) throw wrongValue('the flags', 'such as r, w, a, wx or r+', flags)
  const bits = { w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND, x: O_EXCL, s: O_SYNC }
  const oneWay = flags.includes('r') ? O_RDONLY : O_WRONLY
  return Object.entries(bits).reduce((all, [letter, bit]) => flags.includes(letter) ? all | bit : all, flags.includes('+') ? O_RDWR : oneWay)
}

/**
 * A path in the encoding that the options ask for.
 * @type {(path: string, encoding?: string) => any}
 */
export const presentPath = (path, encoding) => encoding ? present(needBytes(path, 'the path'), encoding) : path
