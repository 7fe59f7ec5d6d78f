// The jobs of `node:fs` that concern folders. Listings leave out the host's folder, so no walk enters it.

import { Error, Object } from 'host:intrinsics'
import { randomUUID } from '../crypto.rs'
import { coded } from '../errors.js'
import { dirname, isAbsolute, join, resolve } from '../path.js'
import { constants, needMode, needOptions, needPath, presentPath, systemError } from './calls.js'
import { Dirent } from './entries.js'
import { files } from './files.js'

/** @typedef {import('./calls.js').Job} Job */

const IF_PRESENT = { throwIfNoEntry: false }
const NAME_ATTEMPTS = 100

/** @type {Record<string, Job>} */
export const trees = {
  * readdir(given, options) {
    const { encoding, withFileTypes, recursive } = needOptions(options)
    const root = needPath(given)
    const found = []
    const folders = ['']
    for (const inner of folders) {
      const path = inner ? join(root, inner) : root
      for (const [name, type] of yield { syscall: 'scandir', path }) {
        const relative = inner ? `${inner}/${name}` : name
        found.push(withFileTypes ? new Dirent(presentPath(name, encoding), type, path) : presentPath(relative, encoding))
        if (recursive && type === constants.S_IFDIR) folders.push(relative)
      }
    }
    return found
  },

  * mkdir(given, options) {
    const path = needPath(given)
    const mode = needMode(typeof options === 'object' ? options?.mode : options, 0o777)
    if (options?.recursive) return yield* makeFolders(path, mode)
    yield { syscall: 'mkdir', path, mode }
  },

  * mkdtemp(prefix, options) {
    const { encoding } = needOptions(options)
    for (let attempt = 1; ; attempt++) {
      const path = needPath(prefix) + randomUUID().slice(0, 6)
      try {
        yield { syscall: 'mkdir', path, mode: 0o700 }
        return presentPath(path, encoding)
      } catch (/** @type {any} */ error) {
        if (error.code !== 'EEXIST' || attempt === NAME_ATTEMPTS) throw error
      }
    }
  },

  * rmdir(given, options) {
    const path = needPath(given)
    // Node 26 has dropped this option, but packages written for earlier releases give it.
    if (options?.recursive && (yield* files.lstat(path)).isDirectory()) yield* removeFolder(path)
    else yield { syscall: 'rmdir', path }
  },

  * rm(given, { force = false, recursive = false } = {}) {
    const path = needPath(given)
    const stats = yield* files.lstat(path, force ? IF_PRESENT : undefined)
    if (!stats) return
    if (!stats.isDirectory()) yield* files.unlink(path)
    else if (recursive) yield* removeFolder(path)
    else throw Object.assign(coded(Error, 'ERR_FS_EISDIR', `${path} is a folder; give recursive: true to remove it`), { path })
  },

  * cp(source, target, options = {}) {
    const from = needPath(source)
    const to = needPath(target)
    if (`${resolve(to)}/`.startsWith(`${resolve(from)}/`)) throw coded(Error, 'ERR_FS_CP_EINVAL', `${from} cannot be copied into itself`)
    yield* copy(from, to, options, undefined)
  },
}

/**
 * Gives the first folder that it made.
 * @type {Job}
 */
function* makeFolders(path, mode) {
  const call = { syscall: 'mkdir', path, mode }
  let first
  for (let hasParent = false; ; hasParent = true) {
    try {
      yield call
      return first ?? path
    } catch (/** @type {any} */ error) {
      if (error.code === 'EEXIST' && (yield* files.stat(path)).isDirectory()) return first
      if (error.code !== 'ENOENT' || hasParent || path === '' || dirname(path) === path) throw error
    }
    first = yield* makeFolders(dirname(path), mode)
  }
}

/** @type {Job} */
function* removeFolder(root) {
  const folders = [root]
  for (const folder of folders) {
    for (const [name, type] of (yield* unlessGone({ syscall: 'scandir', path: folder })) ?? []) {
      if (type === constants.S_IFDIR) folders.push(`${folder}/${name}`)
      else yield* unlessGone({ syscall: 'unlink', path: `${folder}/${name}` })
    }
  }
  for (const path of folders.reverse()) yield* unlessGone({ syscall: 'rmdir', path })
}

/** @type {Job} */
function* unlessGone(call) {
  try {
    return yield call
  } catch (/** @type {any} */ error) {
    if (error.code !== 'ENOENT') throw error
  }
}

/**
 * `topCopy` is the folder that the whole copy goes to, which a link may have put inside the source.
 * @type {Job}
 */
function* copy(from, to, options, topCopy) {
  if (options.filter && !(yield { ask: options.filter(from, to) })) return
  const describe = options.dereference ? files.stat : files.lstat
  const original = yield* describe(from)
  const existing = yield* describe(to, IF_PRESENT)
  const isSame = (/** @type {any} */ other) => other?.ino === original.ino && other.dev === original.dev
  if (isSame(existing) || isSame(topCopy)) throw coded(Error, 'ERR_FS_CP_EINVAL', `${from} cannot be copied into itself`)
  if (existing && existing.isDirectory() !== original.isDirectory()) {
    const code = original.isDirectory() ? 'ERR_FS_CP_DIR_TO_NON_DIR' : 'ERR_FS_CP_NON_DIR_TO_DIR'
    throw coded(Error, code, `only one of ${from} and ${to} is a folder`)
  }
  if (original.isDirectory() && !options.recursive) throw coded(Error, 'ERR_FS_EISDIR', `${from} is a folder; give recursive: true to copy it`)
  if (!topCopy) yield* makeFolders(dirname(to), 0o777)

  if (original.isDirectory()) {
    if (!existing) yield* trees.mkdir(to)
    topCopy ??= yield* files.stat(to)
    for (const name of yield* trees.readdir(from)) yield* copy(join(from, name), join(to, name), options, topCopy)
    if (!existing) yield* files.chmod(to, original.mode)
  } else if (existing && options.force === false) {
    if (options.errorOnExist) throw Object.assign(systemError('EEXIST', { syscall: 'cp', path: to }), { code: 'ERR_FS_CP_EEXIST' })
  } else if (original.isSymbolicLink()) {
    const target = yield* files.readlink(from)
    if (existing?.isSymbolicLink()) yield* files.unlink(to)
    yield* files.symlink(options.verbatimSymlinks || isAbsolute(target) ? target : resolve(dirname(from), target), to)
  } else {
    if (existing) yield* files.unlink(to)
    yield* files.copyFile(from, to, options.mode)
    if (options.preserveTimestamps) yield* files.utimes(to, original.atime, original.mtime)
  }
}
