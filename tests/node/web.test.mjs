// WinterTC's minimum common API against Node's. A case is named after the globals that it tries.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { binary, repository, workspace } from './host.mjs'
import { BODIES } from './web-bodies.mjs'
import { compareWithNode } from './compare.mjs'
import { CRYPTO } from './web-crypto.mjs'
import { EVENTS } from './web-events.mjs'
import { BASE64, SCOPE } from './web-scope.mjs'
import { STREAMS } from './web-streams.mjs'

const COMMON_API = `
  AbortController AbortSignal Blob ByteLengthQueuingStrategy CompressionStream CountQueuingStrategy Crypto CryptoKey
  CustomEvent DOMException DecompressionStream ErrorEvent Event EventTarget File FormData Headers MessageChannel
  MessageEvent MessagePort Performance PromiseRejectionEvent ReadableByteStreamController ReadableStream
  ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader Request
  Response SubtleCrypto TextDecoder TextDecoderStream TextEncoder TextEncoderStream TransformStream
  TransformStreamDefaultController URL URLPattern URLSearchParams WebAssembly WritableStream
  WritableStreamDefaultController WritableStreamDefaultWriter atob btoa clearInterval clearTimeout console crypto fetch
  globalThis navigator onerror onrejectionhandled onunhandledrejection performance queueMicrotask reportError self
  setInterval setTimeout structuredClone`.trim().split(/\s+/)
/** `fixtures/beyond/web-globals.yaml` tries these. */
const NOT_IN_NODE = ['reportError', 'self']

for (const [name, cases] of Object.entries({ SCOPE, EVENTS, STREAMS, BODIES, CRYPTO })) {
  test(name.toLowerCase(), t => compareWithNode(t, cases))
}

test('base64 in a module', t => compareWithNode(t, BASE64, { asModule: true }))

test('each global is compared, or else missing and listed as such', t => {
  const titles = [SCOPE, BASE64, EVENTS, STREAMS, BODIES, CRYPTO].flatMap(Object.keys)
  const compared = new Set(titles.flatMap(title => title.split(':')[0].split(', ')))
  const missing = COMMON_API.filter(name => !compared.has(name) && !NOT_IN_NODE.includes(name))
  assert.equal(COMMON_API.length, 63)
  assert.equal(COMMON_API.filter(name => compared.has(name)).length, 54)

  const listed = /^Missing: (.*)$/m.exec(readFileSync(repository('docs/web.md'), 'utf8'))[1]
  assert.deepEqual(listed.match(/(?<=`)\w+(?=`)/g), missing)
  const cwd = workspace(t)
  writeFileSync(join(cwd, 'plugin.js'), "harness.handle('absent', names => names.filter(name => !(name in globalThis))); return () => {}")
  const report = execFileSync(binary, ['check', 'plugin.js', '--json', '--call', 'absent', '--args', JSON.stringify(COMMON_API)], { cwd })
  assert.deepEqual(JSON.parse(report).call.value, missing)
})
