// Runs the same functions in a plugin and in Node, and compares what they give.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { binary, workspace } from './host.mjs'

/** The version whose behaviour the host follows. */
export const isReferenceNode = parseInt(process.versions.node) >= 26

/** A case in which an older Node differs. The plugin must give `value` anyway, and so must Node 26. */
export const recorded = (value, run) => Object.assign(run, { recorded: value })

// A case travels as its text, so it can use only the globals, its argument and these.
export const bytes = text => new TextEncoder().encode(text)
export const hex = data => Array.from(new Uint8Array(data), byte => byte.toString(16).padStart(2, '0')).join('')
export const tick = () => new Promise(resolve => setTimeout(resolve, 0))
export const chunksOf = async stream => {
  const chunks = []
  for await (const chunk of stream) chunks.push(chunk)
  return chunks
}
/** What each function gives, or the name of what it throws. They run in turn. */
export const outcomes = async (...runs) => {
  const all = []
  for (const run of runs) all.push(await (async () => run())().catch(error => `throws ${error?.name ?? error}`))
  return all
}
/** The codes of what they throw. */
export const codes = (...runs) => Promise.all(runs.map(run => (async () => run())().then(() => 'none', error => error.code)))

const HELPERS = Object.entries({ bytes, hex, tick, chunksOf, outcomes, codes }).map(([name, code]) => `const ${name} = ${code};\n`).join('')

/**
 * Each case gets `input`.
 * @param {import('node:test').TestContext} test
 * @param {Record<string, Function>} cases
 * @param {{ input?: unknown, env?: Record<string, string>, asModule?: boolean, grants?: string }} [options]
 */
export async function compareWithNode(test, cases, { input = null, env = {}, asModule = false, grants = 'web' } = {}) {
  const cwd = workspace(test)
  const all = runs => `outcomes(...[${runs.join(',\n')}].map(run => () => run(${JSON.stringify(input)})))`
  const run = async (program, args) => {
    const options = { cwd, env: { PATH: process.env.PATH, TZ: 'UTC', LANG: 'en_US.UTF-8', ...env }, maxBuffer: 1 << 26 }
    const { stdout, stderr } = await promisify(execFile)(program, args, options).catch(failure => failure)
    assert.ok(stdout, stderr)
    return JSON.parse(stdout)
  }
  const forNode = Object.values(cases).map(run => 'recorded' in run && !isReferenceNode ? () => null : run)
  const plugin = `${HELPERS}harness.handle('all', async () => JSON.stringify(await ${all(Object.values(cases))}))`
  writeFileSync(join(cwd, 'plugin.js'), `${plugin}\n${asModule ? 'export default' : 'return'} () => {}`)
  writeFileSync(join(cwd, 'node.js'), `${HELPERS}${all(forNode)}.then(values => process.stdout.write(JSON.stringify(values), process.exit))`)

  // The binary under test is not optimised.
  const [report, theirs] = await Promise.all([
    run(binary, ['check', 'plugin.js', '--allow', grants, '--vm-timeout-ms', '90000', '--json', '--call', 'all']),
    run(process.execPath, ['node.js']),
  ])
  assert.ok(report.call?.ok, JSON.stringify(report))
  const ours = JSON.parse(report.call.value)
  for (const [index, [name, run]] of Object.entries(cases).entries()) {
    await test.test(name, () => {
      if ('recorded' in run) {
        assert.deepEqual(ours[index], run.recorded)
        if (!isReferenceNode) return
      }
      assert.doesNotMatch(JSON.stringify(theirs[index]), /^"throws/, 'the case itself is broken')
      assert.deepEqual(ours[index], theirs[index])
    })
  }
}
