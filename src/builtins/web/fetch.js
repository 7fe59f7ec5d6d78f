// `fetch`.

import { TypeError } from 'host:intrinsics'
import { Body, partsOf } from './body.js'
import { Collector } from './bytes.rs'
import { checkGrant, matchesIntegrity, send } from './fetch.rs'
import { pairsOf, receivedHeaders } from './headers.js'
import { Request, givenSignal } from './request.js'
import { responseOf } from './response.js'
import { ignore, upon } from './support.js'

/** @import { Upload } from './fetch.rs' */

/** @type {(input: unknown, init?: unknown) => Promise<unknown>} Without the grant it throws, rather than reject. */
export function fetch(input, init = undefined) {
  checkGrant()
  return exchange(input, init)
}

/** @type {(input: unknown, init: unknown) => Promise<unknown>} */
async function exchange(input, init) {
  const request = new Request(input, init)
  const { url, method, redirect, integrity } = request
  const { headers, body } = partsOf(request)
  const signal = givenSignal(request)
  const isStreamed = !!body && !body.bytes
  const sending = send({ url, method, redirect, signal, isStreamed, headers: pairsOf(headers), body: body?.bytes })
  /** @type {unknown} */
  let uploadError
  if (body && sending.upload) {
    upon(upload(body, sending.upload), undefined, error => {
      uploadError = error
      sending.upload?.fail()
    })
  }
  const head = await upon(sending.head, undefined, error => {
    if (uploadError !== undefined && !signal?.aborted) error.cause = uploadError
    throw error
  })
  let received = head.bytes || head.feed ? new Body(head) : null
  if (integrity) received = await verified(received, integrity)
  const fields = { status: head.status, statusText: head.statusText, url: head.url, redirected: head.redirected, type: 'basic' }
  return responseOf(fields, receivedHeaders(head.headers), received)
}

/** @type {(body: Body, sink: Upload) => Promise<void>} */
async function upload(body, sink) {
  /** Thrown to stop reading when the request has ended first, which has its own outcome. */
  const ended = {}
  try {
    await body.forEachPiece(async piece => {
      if (!await sink.write(piece)) throw ended
    })
  } catch (error) {
    if (error !== ended) throw error
  }
  upon(sink.write(), undefined, ignore)
}

/** @type {(body: Body | null, integrity: string) => Promise<Body>} */
async function verified(body, integrity) {
  const collector = new Collector()
  await body?.forEachPiece(piece => collector.add(piece))
  const bytes = collector.takeBytes()
  if (!matchesIntegrity(bytes, integrity)) throw new TypeError("fetch failed: the body does not match the request's integrity")
  return new Body({ bytes })
}
