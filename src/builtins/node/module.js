// `node:module`.

import { createRequire } from 'host:require'
import { exportsOf, moduleNames } from './catalog.rs'
import { complete } from './missing.js'

export default complete('module', {
  createRequire,
  builtinModules: moduleNames(),
  isBuiltin: (/** @type {unknown} */ name) => typeof name === 'string' && exportsOf(name) !== undefined,
})
