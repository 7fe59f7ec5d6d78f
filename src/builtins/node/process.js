// `process`, as one plugin sees it. Nothing here changes the host.

import { BigInt, Error, Object, Symbol, queueMicrotask } from 'host:intrinsics'
import { importModule } from './catalog.rs'
import { decode } from './encodings.rs'
import { env } from './environment.js'
import { coded, needFunction, needString } from './errors.js'
import { EventEmitter } from './events.js'
import { complete } from './missing.js'
import { arch, executable, gid, log, pid, ppid, steadyTime, uid, usage, workspace } from './system.rs'

/** The release whose behaviour the modules follow. Libraries choose their code by it. */
const NODE_VERSION = '26.0.0'
const MAX_HELD_CHARACTERS = 100_000

/** @param {number[]} [since] */
function hrtime([seconds, nanoseconds] = [0, 0]) {
  const now = steadyTime()
  return now[1] < nanoseconds ? [now[0] - seconds - 1, now[1] - nanoseconds + 1e9] : [now[0] - seconds, now[1] - nanoseconds]
}
hrtime.bigint = () => {
  const [seconds, nanoseconds] = steadyTime()
  return BigInt(seconds) * 1_000_000_000n + BigInt(nanoseconds)
}

function memoryUsage() {
  const { bytes } = usage()
  return { rss: bytes, heapTotal: bytes, heapUsed: bytes, external: 0, arrayBuffers: 0 }
}
memoryUsage.rss = () => usage().bytes

/**
 * A stream into the plugin's log, since the host's own streams carry the protocol.
 * @param {1 | 2} fd
 */
function output(fd) {
  let held = ''
  const flush = () => {
    if (held) log(fd === 2, held.replace(/\n$/, ''))
    held = ''
  }
  return Object.assign(new EventEmitter(), { fd, isTTY: false, writable: true }, /** @type {Methods} */ ({
    write(chunk, ...rest) {
      // What is written in one go is one entry, so that a credential which comes in pieces is still blanked.
      if (!held) queueMicrotask(flush)
      held += typeof chunk === 'string' ? chunk : decode(chunk, 'utf8')
      if (held.length > MAX_HELD_CHARACTERS) flush()
      if (typeof rest.at(-1) === 'function') queueMicrotask(rest.at(-1))
      return true
    },
    end(chunk) {
      if (chunk && typeof chunk !== 'function') this.write(chunk)
      return this
    },
  }))
}

/** @type {Methods} */
const methods = {
  cwd: () => workspace,
  uptime: () => performance.now() / 1000,
  getuid: () => uid,
  geteuid: () => uid,
  getgid: () => gid,
  getegid: () => gid,
  availableMemory: () => usage().bytesLeft,
  cpuUsage: since => ({ user: usage().microseconds - (since?.user ?? 0), system: 0 }),
  getBuiltinModule: name => needString(name, 'the name')[0] === '@' ? undefined : importModule(name),

  nextTick(callback, ...args) {
    needFunction(callback, 'the callback')
    queueMicrotask(() => callback(...args))
  },

  exit(code = 0) {
    throw coded(Error, 'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM', `process.exit(${code}) cannot end the host; return or throw instead`)
  },

  emitWarning(given, options, code) {
    const details = typeof options === 'object' ? options : { type: options, code }
    const warning = given instanceof Error ? given : Object.assign(new Error(given), { name: details?.type ?? 'Warning', code: details?.code })
    log(true, `${warning.name}: ${warning.message}`)
    queueMicrotask(() => process.emit('warning', warning))
  },
}

const execPath = executable()

/** @type {any} */
export const process = complete('process', Object.assign(new EventEmitter(), methods, {
  env, arch, pid, ppid, execPath, hrtime, memoryUsage,
  platform: 'linux',
  title: 'cordis-host',
  argv: [execPath],
  argv0: execPath,
  exitCode: undefined,
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  release: { name: 'node' },
  stdin: Object.assign(new EventEmitter(), { fd: 0, isTTY: false, readable: false }),
  stdout: output(1),
  stderr: output(2),
}))
Object.defineProperty(process, Symbol.toStringTag, { value: 'process' })
export default process
