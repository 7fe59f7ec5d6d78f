// `node:child_process`.

import { Array, Error, Object, Promise, RangeError, String, Symbol } from 'host:intrinsics'
import { encodingNamed, needBytes } from './buffer-text.js'
import { Buffer, present } from './buffer.js'
import { USUAL_MAX_BUFFER, needSignal, readCall, spawnError } from './child-request.js'
import { ChildProcess } from './child.js'
import { run } from './child.rs'
import { coded } from './errors.js'
import { complete } from './missing.js'
import { log } from './system.rs'
import * as timers from './timers.rs'

/** @type {Unchecked} */
function spawn(file, args, given) {
  const { request, options } = readCall(file, args, given)
  return new ChildProcess(request, options)
}

/** @type {Unchecked} */
function exec(command, options, callback) {
  if (typeof options === 'function') return exec(command, {}, options)
  return execFile(command, { ...options, shell: options?.shell || true }, callback)
}

/** @type {Unchecked} */
function execFile(file, ...rest) {
  const callback = rest.find(argument => typeof argument === 'function')
  const [args, given] = rest.filter(argument => argument !== callback)
  const { request, options } = readCall(file, args, given)
  const { encoding = 'utf8', maxBuffer = USUAL_MAX_BUFFER, timeout, killSignal, signal } = options
  const child = new ChildProcess({ ...request, stdio: ['pipe', 'pipe', 'pipe'] }, { killSignal, signal })
  /** @type {any} */
  let failure
  const stop = () => {
    child.kill(killSignal)
    // A descendant may hold the pipes open.
    child.stdout.destroy()
    child.stderr.destroy()
  }
  const timer = timeout > 0 ? timers.setTimeout(stop, timeout) : 0
  const collected = /** @type {const} */ (['stdout', 'stderr']).map(name => collect(child[name], encodingNamed(encoding), maxBuffer, () => {
    failure ??= coded(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`)
    stop()
  }))
  child.on('error', (/** @type {Error} */ error) => {
    failure ??= error
    stop()
  })
  child.on('close', () => {
    timers.clear(timer)
    const [stdout, stderr] = collected.map(whole => whole())
    const cmd = commandOf(file, args)
    if (child.exitCode !== 0) {
      const ending = { code: child.exitCode, killed: child.killed, signal: child.signalCode }
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), ending)
    }
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr)
  })
  return child
}

/**
 * Gives the function that gives what has come.
 * @type {(stream: any, encoding: string | undefined, maxBytes: number, overflow: () => void) => () => unknown}
 */
function collect(stream, encoding, maxBytes, overflow) {
  /** @type {any[]} */
  const chunks = []
  let room = maxBytes
  if (encoding) stream.setEncoding(encoding)
  stream.on('data', (/** @type {any} */ chunk) => {
    const size = Buffer.byteLength(chunk, encoding)
    chunks.push(size > room ? chunk.slice(0, room) : chunk)
    room -= size
    if (room < 0) overflow()
  })
  return () => stream.readableEncoding ? chunks.join('') : Buffer.concat(chunks)
}

/** @type {Unchecked} */
function spawnSync(file, args, given) {
  const { request, options } = readCall(file, args, given)
  const { encoding, timeout, maxBuffer = USUAL_MAX_BUFFER } = options
  const input = needBytes(options.input ?? '', 'input', encodingNamed(encoding))
  if (input.length > 0) request.stdio[0] = 'pipe'
  const outcome = run(request, { input, timeout, maxBuffer, signal: needSignal(options.killSignal) })
  const code = outcome.failure?.code ?? outcome.passed
  const result = { ...code && { error: spawnError('spawnSync', code, request.argv) }, status: null, signal: null }
  if (outcome.failure) return { ...result, output: null, pid: 0, stdout: undefined, stderr: undefined }
  const [stdout, stderr] = outcome.outputs.map((bytes, index) => request.stdio[index + 1] === 'pipe' ? present(bytes, encoding) : null)
  return { ...result, status: outcome.exitCode, signal: outcome.signal, output: [null, stdout, stderr], pid: outcome.pid, stdout, stderr }
}

/** @type {Unchecked} */
function execFileSync(file, args, given) {
  const result = spawnSync(file, args, given)
  const options = Array.isArray(args) ? given : args ?? given
  const complaints = String(result.stderr ?? '')
  if (complaints && !options?.stdio) log(true, complaints.trimEnd())
  if (result.error) {
    const { error, ...rest } = result
    throw Object.assign(error, rest)
  }
  if (result.status === 0) return result.stdout
  throw Object.assign(new Error(`Command failed: ${commandOf(file, args)}${complaints && `\n${complaints}`}`), result)
}

/** @type {Unchecked} */
const execSync = (command, options) => execFileSync(command, { ...options, shell: options?.shell || true })

/** @type {(file: string, args: unknown) => string} */
const commandOf = (file, args) => [file, ...Array.isArray(args) ? args : []].join(' ')

for (const start of [exec, execFile]) {
  /** @type {Unchecked} */
  const promisified = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers()
    /** @type {Unchecked} */
    const settle = (error, stdout, stderr) => error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr })
    return Object.assign(promise, { child: start(...args, settle) })
  }
  Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), { value: promisified })
}

export default complete('child_process', { ChildProcess, spawn, spawnSync, exec, execSync, execFile, execFileSync })
