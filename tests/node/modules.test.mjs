// Node's modules against Node's own.
import { test } from 'node:test'
import { compareWithNode } from './compare.mjs'
import { FILES, PROCESSES } from './modules-system.mjs'
import { BYTES, FLOW, TEXT, VALUES } from './modules-pure.mjs'

for (const [name, cases] of Object.entries({ BYTES, TEXT, VALUES, FLOW, FILES, PROCESSES })) {
  test(name.toLowerCase(), t => compareWithNode(t, cases, { asModule: true, grants: 'fs,shell' }))
}
