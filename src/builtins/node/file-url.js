// Between paths and `file:` URLs.

import { Boolean, TypeError } from 'host:intrinsics'
import { coded, needString, wrongType } from './errors.js'
import { resolve } from './path.js'

/** @type {(value: any) => boolean} */
export const isUrl = value => Boolean(value?.href && value.protocol) && value.auth === undefined && value.path === undefined

/** @param {any} given */
export function fileURLToPath(given) {
  if (typeof given !== 'string' && !isUrl(given)) throw wrongType('the URL', 'a string or a URL', given)
  if (typeof given === 'string' && !URL.canParse(given)) throw coded(TypeError, 'ERR_INVALID_URL', `${given} is not a URL`)
  const { protocol, hostname, pathname } = typeof given === 'string' ? new URL(given) : given
  if (protocol !== 'file:') throw coded(TypeError, 'ERR_INVALID_URL_SCHEME', `a file: URL is needed, not ${protocol}`)
  if (hostname) throw coded(TypeError, 'ERR_INVALID_FILE_URL_HOST', 'a file URL can have no host but localhost')
  if (/%2f/i.test(pathname)) throw coded(TypeError, 'ERR_INVALID_FILE_URL_PATH', 'a file URL cannot hold an escaped /')
  return decodeURIComponent(pathname)
}

/** @param {string} path */
export function pathToFileURL(path) {
  let whole = resolve(needString(path, 'the path'))
  if (path.endsWith('/') && whole !== '/') whole += '/'
  const escaped = encodeURI(whole.toWellFormed()).replaceAll('?', '%3F').replaceAll('#', '%23').replaceAll('~', '%7E')
  return new URL(`file://${escaped}`)
}
