// `node:fs/promises`.

import { ArrayBuffer, Object, Symbol } from 'host:intrinsics'
import { complete } from '../missing.js'
import { constants, later, needOptions } from './calls.js'
import { files } from './files.js'
import { FileHandle, opendir } from './handles.js'
import { trees } from './trees.js'

const ON_PATHS = 'readFile copyFile stat lstat truncate utimes chmod access unlink rename link symlink readlink realpath'.split(' ')

/** @type {Methods} */
const functions = {
  open: async (...args) => new FileHandle(await later(files.open)(...args)),
  writeFile: (file, data, options) => write(file, data, options, 'w'),
  appendFile: (file, data, options) => write(file, data, options, 'a'),
}
for (const [name, job] of Object.entries({ ...Object.fromEntries(ON_PATHS.map(name => [name, files[name]])), ...trees, opendir })) {
  functions[name] = async (...args) => later(job)(...args)
}

/**
 * Here the data may also be an iterable or a stream.
 * @type {Unchecked}
 */
async function write(file, data, given, usualFlag) {
  const options = { ...needOptions(given) }
  options.flag ??= usualFlag
  const isInPieces = typeof data === 'object' && !ArrayBuffer.isView(data) && (data?.[Symbol.asyncIterator] || data?.[Symbol.iterator])
  if (!isInPieces) return later(files.writeFile)(file, data, options)
  const handle = file instanceof FileHandle ? file : await functions.open(file, options.flag, options.mode)
  try {
    for await (const piece of data) await handle.writeFile(piece, options)
  } finally {
    if (handle !== file) await handle.close()
  }
}

export default complete('fs/promises', { ...functions, constants })
