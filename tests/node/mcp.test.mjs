// `cordis-host mcp`, with the official SDKs as its clients.
import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Client as SecondClient } from '@modelcontextprotocol/client'
import { StdioClientTransport as SecondTransport } from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { binary, repository, workspace } from './host.mjs'

const options = { timeout: 60_000 }

async function connect(t, cwd, ...args) {
  const client = new Client({ name: 'test', version: '1' })
  const changes = new EventEmitter()
  const errors = []
  client.onerror = error => errors.push(error)
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => { changes.emit('change') })
  await client.connect(new StdioClientTransport({ command: binary, args: ['mcp', ...args], cwd, stderr: 'ignore' }))
  t.after(async () => {
    await client.close()
    assert.deepEqual(errors, [])
  })
  const call = (name, args, more) => client.callTool({ name, arguments: args }, undefined, more)
  /** Does `action`, and waits to be told that the tools have changed. */
  const changing = async action => (await Promise.all([once(changes, 'change'), action()]))[1]
  return {
    client,
    call,
    changing,
    names: async () => (await client.listTools()).tools.map(tool => tool.name),
    define: host => changing(() => call('cordis_define', { plugin: { kind: 'new', idPrefix: 'mcp' }, name: 'A', purpose: 'B', run: true, code: { host } })),
  }
}

const tools = (...definitions) => `return ctx => { ${definitions.map(it => `ctx.tools.register(harness.defineTool({ description: 'A tool.', ${it} }))`).join('\n')} }`

test('an agent follows a tool\'s description to write, use and remove a tool', options, async t => {
  const { client, call, changing, define, names } = await connect(t, workspace(t))
  assert.equal((await names()).length, 8)
  const { description } = (await client.listTools()).tools.find(tool => tool.name === 'cordis_define')
  await define(description.match(/```js\n(.*?)```/s)[1])
  assert.ok((await names()).includes('tally'))
  assert.deepEqual(JSON.parse((await call('tally', { name: 'cups' })).content[0].text), { total: 1 })
  assert.equal((await call('tally', { name: 'cups', by: 'two' })).isError, true)

  await changing(() => call('cordis_undefine', { pluginId: 'mcp-1' }))
  assert.equal((await names()).length, 8)
  await assert.rejects(call('tally', { name: 'cups' }), { code: -32602 })
  await client.ping()
})

test('odd schemas and content, a throw and an endless loop are all readable', options, async t => {
  const { call, define, names } = await connect(t, workspace(t), '--vm-timeout-ms', '200')
  await define(tools(
    "name: 'odd', parameters: { type: 'object', properties: { any: true } }, execute: () => 1, output: { render: () => [{ type: 'chart' }, { type: 'image' }] }",
    "name: 'throws', execute() { throw new Error('no fuel') }",
    "name: 'loops', execute() { for (;;) {} }",
  ))
  assert.equal((await names()).length, 11)
  assert.deepEqual((await call('odd')).content.map(block => block.type), ['text', 'text'])
  assert.match(JSON.stringify(await call('throws')), /no fuel.*mcp-1\.js:2.*"isError":true/)
  assert.equal((await call('loops')).isError, true)
})

test('cancelling a call aborts its signal', options, async t => {
  const { call, define } = await connect(t, workspace(t))
  await define('let signal;' + tools(
    "name: 'wait', execute: (_, exec) => new Promise(() => { signal = exec.signal })",
    "name: 'aborted', execute: () => signal.aborted",
  ))
  const controller = new AbortController()
  const waiting = call('wait', {}, { signal: controller.signal })
  assert.equal((await call('aborted')).content[0].text, 'false')
  controller.abort()
  await assert.rejects(waiting)
  assert.equal((await call('aborted')).content[0].text, 'true')
})

test('standing plugins and grants work in the current folder', options, async t => {
  const folder = workspace(t)
  mkdirSync(join(folder, 'plugins'))
  copyFileSync(repository('docs/examples/notes.js'), join(folder, 'plugins/notes.js'))
  writeFileSync(join(folder, 'plugins/hello.js'), `return { inject: ['systemPrompt'], apply({ systemPrompt }) {
    systemPrompt.variable('who', () => 'the world')
    systemPrompt.section({ name: 'hello', order: 200, text: 'Greet {{who}}.' })
  } }`)
  writeFileSync(join(folder, 'a.csv'), 'n\n1\n2\n')
  const { client, call, changing } = await connect(t, folder, '--plugins', 'plugins', '--allow', 'fs')
  assert.match(client.getInstructions(), /Greet the world\.$/)
  await call('notes', { add: 'hello' })
  assert.ok(existsSync(join(folder, '.harness-mobile/plugin-store.sqlite')))

  await changing(() => copyFileSync(repository('docs/examples/csv-summary.js'), join(folder, 'plugins/csv.js')))
  assert.equal(JSON.parse((await call('csv_summary', { path: 'a.csv' })).content[0].text).rows, 2)
})

const clients = {
  'the first SDK': [info => new Client(info), StdioClientTransport],
  'the second SDK': [info => new SecondClient(info), SecondTransport],
  'the second SDK, pinned to 2026-07-28': [info => new SecondClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }), SecondTransport],
}

for (const [name, [makeClient, Transport]] of Object.entries(clients)) {
  test(`${name} keeps a tool and a prompt, and finds them after a restart`, options, async t => {
    const cwd = workspace(t)
    const start = async () => {
      const client = makeClient({ name: 'test', version: '1' })
      await client.connect(new Transport({ command: binary, args: ['mcp', '--plugins', 'plugins'], cwd, stderr: 'ignore' }))
      t.after(() => client.close())
      return client
    }
    const host = `export default { inject: ['commands'], apply(ctx) {
      ctx.tools.register({ name: 'triple', description: 'Triples.', parameters: { n: { type: 'number' } },
        output: { schema: { type: 'object', properties: { n: { type: 'number' } } } }, execute: ({ n }) => ({ n: n * 3 }) })
      ctx.commands.register({ name: 'review', description: 'Asks.', handler: ({ rawInput }) => 'Review' + rawInput })
    } }`
    const triple = { name: 'triple', arguments: { n: 14 } }

    const first = await start()
    await first.listTools()
    await first.callTool({ name: 'cordis_define', arguments: { plugin: { kind: 'new', idPrefix: 'mcp' }, name: 'A', purpose: 'B', keep: 'triple', code: { host } } })
    assert.deepEqual((await first.callTool({ name: 'cordis_call', arguments: triple })).structuredContent, { n: 42 })
    assert.deepEqual((await first.callTool(triple)).structuredContent, { n: 42 })
    await first.close()

    const second = await start()
    assert.ok((await second.listTools()).tools.some(tool => tool.name === 'triple'))
    assert.deepEqual((await second.callTool(triple)).structuredContent, { n: 42 })
    const { messages } = await second.getPrompt({ name: 'review', arguments: { input: 'a.rs' } })
    assert.deepEqual(messages, [{ role: 'user', content: { type: 'text', text: 'Review a.rs' } }])
  })
}
