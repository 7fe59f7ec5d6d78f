// `node:stream/promises`.

import { Array } from 'host:intrinsics'
import { connect, ending } from './pipeline.js'

/** @type {Unchecked} */
async function pipeline(...stages) {
  const last = stages.at(-1)
  const hasOptions = typeof last === 'object' && last !== null && !Array.isArray(last) && typeof last.on !== 'function'
  return hasOptions ? connect(stages.slice(0, -1), last) : connect(stages)
}

export default { pipeline, finished: ending }
