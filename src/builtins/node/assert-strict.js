// `node:assert/strict`.

export { strict as default } from './assert.js'
