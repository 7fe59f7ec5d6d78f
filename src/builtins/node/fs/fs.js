// `node:fs`: each job at once, and with a callback.

import { ArrayBuffer, Object, Symbol } from 'host:intrinsics'
import { Buffer } from '../buffer.js'
import { needFunction } from '../errors.js'
import { complete } from '../missing.js'
import { withCallback } from '../steps.js'
import { constants, later, now } from './calls.js'
import { Dirent, Stats } from './entries.js'
import { files } from './files.js'
import { Dir, opendir, streams } from './handles.js'
import promises from './promises.js'
import { trees } from './trees.js'

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom')

/** @type {Methods} */
const functions = {}
for (const [name, job] of Object.entries({ ...files, ...trees, opendir })) {
  functions[`${name}Sync`] = now(job)
  functions[name] = withCallback(later(job))
}

for (const [name, count] of [['read', 'bytesRead'], ['write', 'bytesWritten']]) {
  /** @type {Unchecked} */
  const start = (fd, ...args) => {
    const hasBuffer = name === 'write' || ArrayBuffer.isView(args[0])
    const [buffer, ...range] = hasBuffer ? args : [args[0]?.buffer ?? Buffer.alloc(16384), args[0]]
    return later(files[name])(fd, buffer, ...range).then(done => ({ [count]: done, buffer }))
  }
  functions[name] = Object.assign(/** @type {Unchecked} */ ((...args) => {
    const callback = needFunction(args.pop(), 'the callback')
    start(...args).then((/** @type {any} */ result) => callback(null, result[count], result.buffer), callback)
  }), { [PROMISIFIED]: start })
}

/** @type {(path: unknown) => Promise<boolean>} */
const exists = path => promises.access(path).then(() => true, () => false)

for (const name of ['ReadStream', 'WriteStream']) {
  functions[`create${name}`] = (path, options) => new (streams()[name])(path, options)
  // It stands for the class, which is loaded with the first stream.
  functions[name] = function (path, options) { return new (streams()[name])(path, options) }
  Object.defineProperty(functions[name], Symbol.hasInstance, { value: (/** @type {unknown} */ value) => value instanceof streams()[name] })
}

Object.assign(functions, /** @type {Methods} */ ({
  close: (fd, callback = () => {}) => withCallback(later(files.close))(fd, callback),
  exists: (path, callback) => { exists(path).then(needFunction(callback, 'the callback')) },

  existsSync(path) {
    try {
      now(files.access)(path)
      return true
    } catch {
      return false
    }
  },
}))
Object.assign(functions.exists, { [PROMISIFIED]: exists })
for (const realpath of [functions.realpath, functions.realpathSync]) Object.assign(realpath, { native: realpath })

export default complete('fs', { ...functions, constants, promises, Dir, Dirent, Stats })
