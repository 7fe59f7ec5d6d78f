// `cordis-host types`, as an author's editor uses it.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { binary, repository, workspace } from './host.mjs'

function typeCheck(cwd, files) {
  writeFileSync(join(cwd, 'cordis.d.ts'), execFileSync(binary, ['types']))
  const options = '--allowJs --checkJs --noEmit --strict --lib es2024 --moduleDetection force'.split(' ')
  return spawnSync(repository('tests/node/node_modules/.bin/tsc'), [...options, 'cordis.d.ts', ...files], { cwd, encoding: 'utf8' })
}

test('the example plugins pass', t => {
  const examples = readdirSync(repository('docs/examples')).filter(name => /\.[jt]s$/.test(name))
  assert.ok(examples.length >= 5)
  const { status, stdout } = typeCheck(workspace(t), examples.map(name => repository(`docs/examples/${name}`)))
  assert.equal(status, 0, stdout)
})

test("a module with Node's modules passes, and runs", t => {
  const folder = workspace(t)
  const file = join(folder, 'plugin.mts')
  copyFileSync(repository('tests/node/typed-plugin.mts'), file)
  const { status, stdout } = typeCheck(folder, [file])
  assert.equal(status, 0, stdout)
  const report = JSON.parse(execFileSync(binary, ['check', file, '--allow', 'fs,shell', '--json', '--call', 'all'], { cwd: folder }))
  assert.equal(report.call.value, 'done', JSON.stringify(report))
})

test('each function and value that a module declares is really there', t => {
  const cwd = workspace(t)
  const modules = String(execFileSync(binary, ['types'])).matchAll(/^declare module '((?:node:|@).*)' \{\n([^]*?)\n\}/gm)
  const declared = Array.from(modules).flatMap(([, module, body]) =>
    Array.from(body.matchAll(/export (?:function|const|class) (\w+)/g), ([, name]) => [module, name]))
  assert.ok(declared.length > 200)
  writeFileSync(join(cwd, 'plugin.js'), `export default () => {}
    harness.handle('lacking', async declared => {
      const lacking = []
      for (const [module, name] of declared) {
        const value = (await import(module))[name]
        try { if (value === undefined || typeof value === 'function') await value() } catch (error) {
          if (value === undefined || error.message.includes(module + '.' + name)) lacking.push(name)
        }
      }
      return lacking
    })`)
  const lacking = names => JSON.parse(spawnSync(binary, ['check', 'plugin.js', '--allow', 'fs,shell', '--json', '--call', 'lacking', '--args', JSON.stringify(names)], { cwd }).stdout).call.value
  assert.deepEqual(lacking([...declared, ['node:crypto', 'scryptSync']]), ['scryptSync'])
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
