// Cases for the global functions, text and URLs. `globals.test.mjs` has more.
import { bytes, codes, outcomes, recorded, tick } from './compare.mjs'

export const SCOPE = {
  'globalThis: a global can be replaced, and is not enumerable': () => {
    const original = globalThis.Blob
    globalThis.Blob = 1
    const replaced = Blob
    globalThis.Blob = original
    return [replaced, globalThis.globalThis === globalThis, Object.keys(globalThis).includes('Blob')]
  },
  'navigator': recorded(['string', 'en-US', 'number'], () => [typeof navigator.userAgent, navigator.language, typeof navigator.hardwareConcurrency]),
  'console: its methods': () => `log info warn error debug table dir dirxml trace assert group groupCollapsed groupEnd count
    countReset time timeLog timeEnd clear profile profileEnd timeStamp`.split(/\s+/).map(name => typeof console[name]),
  'setTimeout, clearTimeout, queueMicrotask: their order': async () => {
    const order = []
    clearTimeout(setTimeout(() => order.push('never')))
    setTimeout((...words) => order.push(words), 0, 'a', 'b')
    queueMicrotask(() => order.push('microtask'))
    order.push('now')
    await tick()
    return order
  },
  'setInterval, clearInterval': () => new Promise(resolve => {
    let ticks = 0
    const timer = setInterval(() => {
      if (++ticks < 3) return
      clearInterval(timer)
      setTimeout(() => resolve(ticks), 5)
    }, 1)
  }),
  'performance': () => [performance.now() <= performance.now(), Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 60_000],
  'structuredClone': () => outcomes(
    () => [...structuredClone(new Map([[1, new Date(5)]]))],
    () => structuredClone({ run() {} }),
  ),
  'DOMException': () => {
    const error = new DOMException('gone', 'NotFoundError')
    return [error.name, error.message, error.code, `${error}`, error instanceof Error, new DOMException().name, DOMException.ABORT_ERR]
  },
  'TextEncoder': () => {
    const room = new Uint8Array(5)
    return [new TextEncoder().encodeInto('天气', room), [...room], [...bytes('🙂\ud800')]]
  },
  'TextDecoder': () => outcomes(
    () => new TextDecoder('gbk').decode(new Uint8Array([0xcc, 0xec, 0xc6, 0xf8])),
    () => new TextDecoder('utf-8', { ignoreBOM: true }).decode(new Uint8Array([0xef, 0xbb, 0xbf, 97])),
    () => new TextDecoder().decode('text'),
  ),
  'TextDecoder: the codes of its errors': () => codes(
    () => new TextDecoder('runes'),
    () => new TextDecoder('utf-8', { fatal: true }).decode(new Uint8Array([255])),
    () => new TextDecoder().decode('text'),
  ),
  'URL': async () => [new URL('../天 气?q=1#h', 'https://例子.example/a/b/').href, await codes(() => new URL('nothing'))],
  'URLSearchParams': () => [`${new URLSearchParams({ 城市: '北京 市', n: 1 })}`, [...new URLSearchParams('a=1&a=%zz+')]],
}

export const BASE64 = {
  'btoa': () => outcomes(...['', 'a', '\x89PNG', 'ÿþ', '天', null, 12].map(text => () => btoa(text)), () => btoa()),
  'atob': () => outcomes(...['', '/w==', '/w', ' Y W\nJj ', 'YQ=', 'YR==', 'Y', '_w==', 'YQ==YQ==', '===='].map(text => () => atob(text)), () => atob()),
}
