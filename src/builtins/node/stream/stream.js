// `node:stream`.

import { Boolean, Object } from 'host:intrinsics'
import { needFunction, needInteger } from '../errors.js'
import { complete } from '../missing.js'
import { Stream, addAbortSignal, defaultMarks, finished } from './base.js'
import { Duplex, PassThrough, Transform } from './duplex.js'
import { connect } from './pipeline.js'
import promises from './promises.js'
import { Readable } from './readable.js'
import { Writable } from './writable.js'

/** @type {Methods} */
const functions = {
  finished,
  addAbortSignal,
  isReadable: stream => stream?.readable ?? null,
  isWritable: stream => stream?.writable ?? null,
  isDestroyed: stream => stream?.destroyed ?? null,
  isErrored: stream => Boolean(stream?.errored),
  getDefaultHighWaterMark: forObjects => defaultMarks[forObjects ? 'objects' : 'bytes'],
  setDefaultHighWaterMark(forObjects, mark) { defaultMarks[forObjects ? 'objects' : 'bytes'] = needInteger(mark, 'the mark') },

  pipeline(...stages) {
    const callback = needFunction(stages.pop(), 'the callback')
    connect(stages).then(value => callback(undefined, value), callback)
    return (stages.length === 1 ? stages[0] : stages).at(-1)
  },
}

export default complete('stream', Object.assign(Stream, functions, { Stream, Readable, Writable, Duplex, Transform, PassThrough, promises }))
