// Type-checked against `cordis-host types`, and then run.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import fs from 'fs'
import { readFile, writeFile } from 'node:fs/promises'
import path, { join } from 'node:path'
import { Readable, Transform } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { URL, fileURLToPath } from 'node:url'
import { promisify, types } from 'node:util'
import { createGzip, gunzip } from 'node:zlib'
import { type Context, Service } from '@deepseek-ai/cordis'
import { defineTool } from '@deepseek-ai/dsh-tools'
import Schema from '@deepseek-ai/schemastery'

export const Config = Schema.object({ mode: Schema.union(['fast', 'safe']).default('safe') })

class Clock extends Service {
  constructor(ctx: Context) { super(ctx, 'clock') }
}

export function apply(ctx: Context, config: ReturnType<typeof Config>) {
  ctx.plugin(Clock)
  ctx.tools.register(defineTool({ name: 'mode', description: 'Says.', execute: () => config.mode }))
  harness.handle('all', async () => {
    const file: string = join(process.cwd(), 'a.txt')
    const bytes: Buffer = Buffer.from('6869', 'hex')
    await writeFile(file, bytes)
    assert.equal((await readFile(file, 'utf8')).toUpperCase(), 'HI')
    assert.equal(createHash('md5').update(fs.readFileSync(file)).digest('hex').length, bytes.readUInt8() - 72)
    assert.equal(path.extname(fileURLToPath(new URL(import.meta.url))), '.mts')

    const shout = new Transform({ transform(chunk, _, done) { done(null, String(chunk).toUpperCase()) } })
    await pipeline(Readable.from(['a', 'b']), shout, createGzip(), fs.createWriteStream(file))
    assert.equal(String(await promisify(gunzip)(await readFile(file))), 'AB')

    const emitter = new EventEmitter()
    const timer = setTimeout(() => emitter.emit('rung', 1)).unref()
    assert.deepEqual(await once(emitter, 'rung'), [1])
    clearTimeout(timer)
    assert.ok(types.isPromise(sleep(1)))
    assert.equal(execFileSync('echo', ['a'], { encoding: 'utf8' }).trim(), 'a')
    assert.deepEqual(await once(spawn('true'), 'close'), [0, null])
    return 'done'
  })
}
