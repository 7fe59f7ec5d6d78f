// `node:path`, for POSIX.

import { needObject, needString } from './errors.js'
import { complete, standIn } from './missing.js'
import { workspace } from './system.rs'

/** @param {string[]} paths */
export function resolve(...paths) {
  let joined = ''
  for (let index = paths.length - 1; index >= 0 && joined[0] !== '/'; index--) {
    if (needString(paths[index], 'a path')) joined = `${paths[index]}/${joined}`
  }
  return `/${fold(joined[0] === '/' ? joined : `${workspace}/${joined}`).join('/')}`
}

/** @param {string} path */
export function normalize(path) {
  const root = isAbsolute(path) ? '/' : ''
  const folded = root + fold(path).join('/') || '.'
  return path.endsWith('/') && folded !== '/' ? `${folded}/` : folded
}

/** @param {string} path */
export const isAbsolute = path => needString(path, 'the path')[0] === '/'

/** @param {string[]} paths */
export const join = (...paths) => normalize(paths.filter(path => needString(path, 'a path')).join('/'))

/** @type {(from: string, to: string) => string} */
export function relative(from, to) {
  const start = fold(resolve(from))
  const end = fold(resolve(to))
  let shared = 0
  while (shared < start.length && start[shared] === end[shared]) shared++
  return [...start.slice(shared).fill('..'), ...end.slice(shared)].join('/')
}

/** @param {string} path */
export function dirname(path) {
  const slash = withoutLastSlashes(path).lastIndexOf('/')
  if (slash < 1) return isAbsolute(path) ? '/' : '.'
  return slash === 1 && isAbsolute(path) ? '//' : path.slice(0, slash)
}

/** @type {(path: string, suffix?: string) => string} */
export function basename(path, suffix = '') {
  const trimmed = withoutLastSlashes(path)
  const name = trimmed.slice(trimmed.lastIndexOf('/') + 1)
  if (needString(suffix, 'the suffix') === path) return ''
  return suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name
}

/** @param {string} path */
function extname(path) {
  const name = basename(path)
  const dot = name.lastIndexOf('.')
  return dot < 1 || name === '..' ? '' : name.slice(dot)
}

/** @param {string} path */
function parse(path) {
  const root = isAbsolute(path) ? '/' : ''
  const base = basename(path)
  const ext = extname(path)
  const slash = withoutLastSlashes(path).lastIndexOf('/')
  return { root, dir: slash > 0 ? path.slice(0, slash) : root, base, ext, name: base.slice(0, base.length - ext.length) }
}

/** @param {unknown} parts */
function format(parts) {
  const { root, dir, base, name, ext } = needObject(parts, 'the parts')
  const file = base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`
  return dir && dir !== root ? `${dir}/${file}` : `${root || ''}${file}`
}

/**
 * The path's names, with `.` and `..` worked out.
 * @param {string} path
 */
function fold(path) {
  /** @type {string[]} */
  const names = []
  for (const name of path.split('/')) {
    if (name === '' || name === '.') continue
    if (name !== '..') names.push(name)
    else if (names.length > 0 && names.at(-1) !== '..') names.pop()
    else if (path[0] !== '/') names.push(name)
  }
  return names
}

/** @param {string} path */
function withoutLastSlashes(path) {
  let end = needString(path, 'the path').length
  while (path[end - 1] === '/') end--
  return path.slice(0, end)
}

const path = complete('path', {
  resolve, normalize, isAbsolute, join, relative, dirname, basename, extname, parse, format,
  toNamespacedPath: (/** @type {string} */ same) => same,
  win32: standIn('path/win32'),
})
path.posix = path
export default path
