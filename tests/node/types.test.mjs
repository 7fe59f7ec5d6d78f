// `cordis-host types`, as an author's editor uses it.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { binary, repository, workspace } from './host.mjs'

function typeCheck(cwd, files) {
  writeFileSync(join(cwd, 'cordis.d.ts'), execFileSync(binary, ['types']))
  const options = '--allowJs --checkJs --noEmit --strict --lib es2024 --moduleDetection force'.split(' ')
  return spawnSync(repository('tests/node/node_modules/.bin/tsc'), [...options, 'cordis.d.ts', ...files], { cwd, encoding: 'utf8' })
}

test('the example plugins pass', t => {
  const examples = readdirSync(repository('docs/examples')).filter(name => name.endsWith('.js'))
  assert.ok(examples.length >= 5)
  const { status, stdout } = typeCheck(workspace(t), examples.map(name => repository(`docs/examples/${name}`)))
  assert.equal(status, 0, stdout)
})

test('a wrong reply, method or event does not', t => {
  const folder = workspace(t)
  writeFileSync(join(folder, 'wrong.js'), [
    "harness.handle('sandbox/pre-execute', () => ({ kind: 'deny' }))",
    '/** @type {CordisPlugin} */ const method = ctx => { ctx.commands.execute() }',
    "/** @type {CordisPlugin} */ const event = ctx => { ctx.on('llm/stream', () => {}) }",
  ].join('\n'))
  assert.deepEqual(typeCheck(folder, ['wrong.js']).stdout.match(/(?<=^wrong\.js\()\d/gm), ['1', '2', '3'])
})
