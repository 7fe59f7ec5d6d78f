// The `@deepseek-ai` modules that the host provides, against the published ones.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { binary, repository, workspace } from './host.mjs'

/** By the name of the package, whose namespace each gets. */
const CASES = {
  schemastery({ default: z }) {
    const schemas = [
      z.string().default('a').pattern(/^[a-z]+$/).min(1).max(3), z.number().min(1).max(9).step(2), z.natural(), z.percent(), z.boolean().required(), z.const(3), z.any(),
      z.array(z.number()), z.dict(z.string()), z.tuple([z.number(), z.string().default('d')]), z.union(['a', 3, z.array(String)]),
      z.object({ a: z.number().default(1), b: z.object({ c: z.string().role('secret').description('C.') }), d: z.string().hidden() }),
      z.intersect([z.object({ a: z.number().default(2) }), z.object({ x: z.string() })]),
    ]
    const inputs = [undefined, null, 'a', 'ABCD', 3, 4, 0.5, -1, true, [], [1], ['a'], {}, { a: 'a' }, { a: 3, x: 'y', more: 1 }]
    const verdict = (schema, input) => {
      const { value, issues } = schema['~standard'].validate(structuredClone(input))
      return issues ? { at: issues.map(issue => issue.path ?? []) } : { value }
    }
    // Ids differ, so each is replaced by the node that it stands for.
    const tree = ({ uid, refs }) => {
      const node = id => {
        const { inner, list, dict, sKey, ...rest } = refs[id]
        return { ...rest, inner: inner && node(inner), sKey: sKey && node(sKey), list: list?.map(node), dict: dict && Object.entries(dict).map(([key, member]) => [key, node(member)]) }
      }
      return node(uid)
    }
    return schemas.map(schema => [String(schema), tree(JSON.parse(JSON.stringify(schema))), inputs.map(input => verdict(schema, input))])
  },
  'dsh-tools'({ defineTool }) {
    const parameters = { city: { type: 'string', required: true, description: 'C.' }, tags: { type: 'array', items: { type: 'string' } }, mode: { type: 'string', enum: ['a'] } }
    const schema = { type: 'object', additionalProperties: false, properties: { n: { type: 'number', required: true }, any: { type: 'json' } } }
    const tool = defineTool({ name: 'a', description: 'A.', parameters, output: { schema, render: () => [] }, execute: () => ({ n: 1 }) })
    return [tool.name, tool.description, tool.parameters, tool.output.schema]
  },
  'dsh-llm'({ createUserMessage }) {
    const message = createUserMessage({ content: [{ type: 'text', text: 'a' }], source: { kind: 'plugin', plugin: 'p' } })
    return [{ ...message, id: typeof message.id }, Object.isFrozen(message.content[0])]
  },
  'dsh-settings': ({ settingsNamespace }) => ['a-1', 'A', ''].map(name => { try { return settingsNamespace(name) } catch (error) { return error.name } }),
  'dsh-session': ({ SessionId }) => SessionId('s1'),
  cordis: ({ Service, Context }) => [String(Service.init), typeof Context, Context.is({})],
}

for (const [name, run] of Object.entries(CASES)) {
  test(name, async t => {
    const cwd = workspace(t)
    const text = String(run).startsWith('(') ? `{ run: ${run} }` : `{ ${run} }`
    writeFileSync(join(cwd, 'plugin.js'), `import * as provided from '@deepseek-ai/${name}'
      import { createRequire } from 'node:module'
      const { version } = createRequire(import.meta.url)('@deepseek-ai/${name}/package.json')
      harness.handle('run', () => JSON.stringify([version, Object.values(${text})[0](provided)])); export default () => {}`)
    const { call } = JSON.parse(execFileSync(binary, ['check', 'plugin.js', '--json', '--call', 'run'], { cwd }))
    const { version } = JSON.parse(readFileSync(repository(`tests/node/node_modules/@deepseek-ai/${name}/package.json`)))
    assert.equal(JSON.parse(call.value)[0], version)
    assert.deepEqual(JSON.parse(call.value)[1], JSON.parse(JSON.stringify(run(await import(`@deepseek-ai/${name}`)))))
  })
}
