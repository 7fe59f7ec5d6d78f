// `node:url`.

import { Number, Object } from 'host:intrinsics'
import { needObject } from './errors.js'
import { fileURLToPath, isUrl, pathToFileURL } from './file-url.js'
import { Url, formatParts, parse, resolve } from './legacy-url.js'
import { complete } from './missing.js'

/** @type {Unchecked} */
function format(url, { auth = true, fragment = true, search = true } = {}) {
  if (typeof url === 'string') return formatParts(parse(url))
  if (!(url instanceof URL)) return formatParts(needObject(url, 'the URL'))
  const copy = new URL(url.href)
  if (!auth) Object.assign(copy, { username: '', password: '' })
  if (!fragment) copy.hash = ''
  if (!search) copy.search = ''
  return copy.href
}

/** @param {string} domain */
function domainToASCII(domain) {
  return URL.canParse(`http://${domain}`) ? new URL(`http://${domain}`).hostname : ''
}

/** @param {URL} url */
function urlToHttpOptions(url) {
  if (!isUrl(url)) needObject(url, 'the URL')
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url
  return {
    protocol, hostname: hostname.replace(/^\[(.*)]$/, '$1'), hash, search, pathname, path: pathname + search, href,
    ...port && { port: Number(port) },
    ...(username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` },
  }
}

export default complete('url', {
  URL, URLSearchParams, Url, fileURLToPath, pathToFileURL, format, parse, resolve, domainToASCII, urlToHttpOptions,
})
