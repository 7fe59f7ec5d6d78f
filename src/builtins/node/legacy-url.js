// `url.parse`, `url.format` and `url.resolve`, which are older than `URL` and take relative addresses.

import { Object, TypeError } from 'host:intrinsics'
import { coded, needString } from './errors.js'
import querystring from './querystring.js'

const FIELDS = 'protocol slashes auth host port hostname hash search query pathname path href'.split(' ')
const WITH_SLASHES = /^(https?|ftp|gopher|file|wss?):$/
/** What a relative base is resolved against, and is then taken off again. */
const NOWHERE = 'nowhere://nowhere'

export class Url {
  constructor() {
    Object.assign(this, Object.fromEntries(FIELDS.map(field => [field, null])))
  }

  format() { return formatParts(this) }
  /** @param {string} relative */
  resolve(relative) { return resolve(this.format(), relative) }
}

/** @type {Unchecked} */
export function parse(text, parsesQuery, slashesMeanHost) {
  if (text instanceof Url) return text
  /** @type {any} */
  const url = new Url()
  let [, address, search, hash] = /** @type {string[]} */ (/^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(needString(text, 'the URL').trim()))
  address = address.replaceAll('\\', '/')
  url.protocol = /^[a-z0-9.+-]+:/i.exec(address)?.[0].toLowerCase() ?? null
  address = address.slice(url.protocol?.length ?? 0)
  const isScript = url.protocol === 'javascript:'
  if (!isScript && address.startsWith('//') && (url.protocol || slashesMeanHost || /^\/\/[^@/]+@[^@/]/.test(address))) {
    url.slashes = true
    address = address.slice(2)
  }
  if (url.slashes || (url.protocol && !isScript && !WITH_SLASHES.test(url.protocol))) {
    const [authority] = address.split('/', 1)
    readAuthority(url, authority)
    address = address.slice(authority.length)
  }
  url.hash = hash ? escapeUnsafe(hash) : null
  url.search = search ? escapeUnsafe(search) : null
  url.query = parsesQuery ? querystring.parse(url.search?.slice(1)) : url.search?.slice(1) ?? null
  url.pathname = (isScript ? address : escapeUnsafe(address)) || (url.hostname && WITH_SLASHES.test(url.protocol) ? '/' : null)
  url.path = (url.pathname ?? '') + (url.search ?? '') || null
  url.href = formatParts(url)
  return url
}

/** @param {Record<string, any>} parts */
export function formatParts({ protocol, slashes, auth, host, hostname, port, pathname, search, query, hash }) {
  const scheme = protocol && !protocol.endsWith(':') ? `${protocol}:` : protocol || ''
  const name = hostname?.includes(':') && hostname[0] !== '[' ? `[${hostname}]` : hostname
  let authority = host || (name ? name + (port ? `:${port}` : '') : '')
  if (auth && authority) authority = `${encodeURIComponent(auth).replaceAll('%3A', ':')}@${authority}`
  let path = (pathname || '').replaceAll('#', '%23').replaceAll('?', '%3F')
  if (slashes || (WITH_SLASHES.test(scheme) && authority)) {
    authority = `//${authority}`
    path = beginningWith('/', path)
  } else if (scheme === 'file:') {
    authority = '//'
  }
  const parameters = search || (typeof query === 'object' ? querystring.stringify(query) : '')
  return scheme + authority + path + beginningWith('?', parameters).replaceAll('#', '%23') + beginningWith('#', hash)
}

/** @type {(base: string, relative: string) => string} */
export function resolve(base, relative) {
  needString(relative, 'the address')
  if (URL.canParse(needString(base, 'the base'))) return new URL(relative, base).href
  const { href } = new URL(relative, new URL(base, `${NOWHERE}/`))
  if (!href.startsWith(NOWHERE)) return href.replace(/^nowhere:/, '')
  return href.slice(NOWHERE.length + (base[0] === '/' || relative[0] === '/' ? 0 : 1))
}

/** @type {(url: Record<string, any>, authority: string) => void} */
function readAuthority(url, authority) {
  const at = authority.lastIndexOf('@')
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at))
  const found = /^(\[[^\]]*]|[^:]*)(?::(\d*))?$/.exec(authority.slice(at + 1).toLowerCase())
  if (!found) throw coded(TypeError, 'ERR_INVALID_ARG_VALUE', `${authority} has a port that is not a number`)
  const name = /[^ -~]/.test(found[1]) ? new URL(`http://${found[1]}`).hostname : found[1]
  url.port = found[2] || null
  url.host = url.port ? `${name}:${url.port}` : name
  url.hostname = name[0] === '[' ? name.slice(1, -1) : name
}

/** @param {string} text */
const escapeUnsafe = text => text.replace(/[\t\n\r "<>\\^`{|}]/g, encodeURIComponent).replaceAll("'", '%27')

/** @type {(mark: string, text?: string | null) => string} */
const beginningWith = (mark, text) => !text || text[0] === mark ? text || '' : mark + text
