// Reads the arguments of `node:child_process`, and makes its errors.

import { Array, Error, Object, String, TypeError } from 'host:intrinsics'
import { env as ownEnvironment, initial } from './environment.js'
import { errno, signals } from './errno.rs'
import { coded, needInteger, needObject, needString, unsupported, wrongType, wrongValue } from './errors.js'
import { fileURLToPath, isUrl } from './file-url.js'

export const USUAL_MAX_BUFFER = 1024 * 1024

/**
 * The arguments and the options may each be left out.
 * @type {(file: any, args: any, options: any) => { request: import('./child.rs').Request, options: Record<string, any> }}
 */
export function readCall(file, args, given) {
  if (!Array.isArray(args) && args !== undefined && args !== null) {
    if (typeof args !== 'object') throw wrongType('the arguments', 'an array', args)
    return readCall(file, [], args)
  }
  const options = needObject(given ?? {}, 'the options')
  if (needString(file, 'the program') === '') throw wrongValue('the program', 'a name or a path', file)
  const words = [file, ...(args ?? []).map(String)]
  const { shell, cwd, timeout, uid, gid } = options
  for (const word of words) if (word.includes('\0')) throw wrongValue('an argument', 'without null bytes', word)
  if ((uid ?? gid ?? null) !== null) throw unsupported('running a child as another user')
  needInteger(timeout ?? 0, 'timeout')
  const request = {
    argv: shell ? [typeof shell === 'string' ? shell : '/bin/sh', '-c', words.join(' ')] : words,
    cwd: isUrl(cwd) ? fileURLToPath(cwd) : needString(cwd ?? '', 'cwd'),
    // These go over the host's scrubbed environment, so a name that the plugin has left out must be named to be removed.
    env: { ...Object.fromEntries(Object.keys(initial).map(name => [name, undefined])), ...options.env ?? ownEnvironment },
    stdio: readStdio(options.stdio ?? 'pipe'),
  }
  return { request, options }
}

/** @param {any} given */
function readStdio(given) {
  const modes = typeof given === 'string' ? [given, given, given] : given
  if (!Array.isArray(modes)) throw wrongValue('stdio', 'a string or an array', given)
  if (modes.slice(3).some(mode => mode && mode !== 'ignore')) throw unsupported('a child with more than three streams')
  return [0, 1, 2].map(index => {
    const mode = modes[index] ?? 'pipe'
    if (['pipe', 'ignore', 'inherit'].includes(mode)) return mode
    if (mode === 'overlapped') return 'pipe'
    if ([0, 1, 2].includes(mode.fd ?? mode)) return 'inherit'
    if (typeof mode === 'string' && mode !== 'ipc') throw wrongValue('stdio', 'pipe, ignore or inherit', mode)
    throw unsupported("a child's stream other than pipe, ignore and inherit")
  })
}

/** @param {any} [given] A name or a number. */
export function needSignal(given) {
  const number = typeof given === 'number' ? given : signals[String(given ?? 'SIGTERM').toUpperCase()]
  if (number !== 0 && !Object.values(signals).includes(number)) throw coded(TypeError, 'ERR_UNKNOWN_SIGNAL', `there is no signal ${given}`)
  return number
}

/** @type {(syscall: string, code: string, argv: string[]) => Error} */
export function spawnError(syscall, code, [path, ...spawnargs]) {
  return Object.assign(new Error(`${syscall} ${path} ${code}`), { errno: -errno[code], code, syscall: `${syscall} ${path}`, path, spawnargs })
}
