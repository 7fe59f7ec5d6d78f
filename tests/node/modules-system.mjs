// Cases for the modules that need a grant. Node and the host run them at once in one folder.
import { chunksOf, codes } from './compare.mjs'

export const FILES = {
  'fs: files and folders': async () => {
    const fs = await import('node:fs')
    const root = fs.mkdtempSync('case-')
    const made = fs.mkdirSync(`${root}/a/b`, { recursive: true })
    fs.writeFileSync(`${root}/a/b/一.txt`, '6869', 'hex')
    fs.appendFileSync(`${root}/a/b/一.txt`, Buffer.from('!'))
    fs.cpSync(`${root}/a`, `${root}/c`, { recursive: true })
    fs.renameSync(`${root}/c/b/一.txt`, `${root}/c/two`)
    fs.chmodSync(`${root}/c/two`, 0o600)
    fs.utimesSync(`${root}/c/two`, 1, new Date(5000))
    const { size, mode, mtimeMs, mtime } = fs.statSync(`${root}/c/two`)
    const seen = [made.endsWith('/a'), fs.readdirSync(root, { recursive: true }).sort(), size, mode, mtimeMs, mtime, fs.readFileSync(`${root}/c/two`, 'utf8'),
      fs.readdirSync(`${root}/c`, { withFileTypes: true }).map(entry => [entry.name, entry.isFile()]).sort(), fs.statSync('absent', { throwIfNoEntry: false })]
    fs.rmSync(root, { recursive: true })
    return [seen, fs.existsSync(root)]
  },
  'fs: errors': async () => {
    const fs = await import('node:fs/promises')
    const root = await fs.mkdtemp('case-')
    await fs.writeFile(`${root}/file`, '')
    const { message, syscall, path, errno } = await fs.readFile('absent').catch(error => error)
    return [message, syscall, path, errno, await codes(() => fs.readFile(root), () => fs.mkdir(root), () => fs.rmdir(root), () => fs.readdir(`${root}/file`), () => fs.rm('absent'),
      () => fs.rm('absent', { force: true }), () => fs.rm(root), () => fs.writeFile(`${root}/file`, '', { flag: 'wx' }), () => fs.writeFile(`${root}/no/file`, ''),
      () => fs.writeFile(`${root}/file`, 1), () => fs.stat({}), () => fs.stat('a\0'))]
  },
  'fs: descriptors, callbacks and streams': async () => {
    const fs = await import('node:fs')
    const { pipeline } = await import('node:stream/promises')
    const file = `${fs.mkdtempSync('case-')}/file`
    const handle = await fs.promises.open(file, 'w+')
    await handle.write('0123456789')
    await handle.truncate(8)
    const { bytesRead, buffer } = await handle.read(Buffer.alloc(4), 1, 3, 6)
    await handle.close()
    await pipeline(fs.createReadStream(file, { start: 1, end: 3 }), fs.createWriteStream(`${file}2`))
    const text = await new Promise(resolve => fs.readFile(`${file}2`, 'utf8', (...given) => resolve(given)))
    return [bytesRead, [...buffer], text, await chunksOf(fs.createReadStream(file, { encoding: 'utf8', highWaterMark: 3 })), await codes(() => handle.stat())]
  },
  'readline: the lines of a stream': async () => {
    const { createInterface } = await import('node:readline')
    const { Readable } = await import('node:stream')
    const { once } = await import('node:events')
    const { createReadStream } = await import('node:fs')
    const over = input => createInterface({ input, crlfDelay: Infinity })
    const bytes = Buffer.from('a\r\n\n中文\rb\r\nlast')
    const heard = []
    await once(over(Readable.from([bytes])).on('line', line => heard.push(line)), 'close')
    const many = await chunksOf(over(Readable.from(Array(50).fill('line\n'.repeat(100)))))
    return [heard, await chunksOf(over(Readable.from([...bytes].map(byte => Buffer.of(byte))))), many.length,
      await chunksOf(over(Readable.from([]))), await codes(() => chunksOf(over(createReadStream('absent'))))]
  },
}

export const PROCESSES = {
  'child_process: at once': async () => {
    const { execFileSync, execSync, spawnSync } = await import('node:child_process')
    const { status, signal, stdout, stderr } = spawnSync('sh', ['-c', 'cat; echo "$A" >&2; exit 3'], { input: '中', env: { A: 'b', PATH: process.env.PATH }, encoding: 'utf8' })
    const failure = await (async () => execSync('echo out; exit 2', { stdio: 'pipe' }))().catch(error => [error.status, String(error.stdout), error.message])
    return [status, signal, stdout, stderr, failure, [...execFileSync('echo', ['$A'])], spawnSync('no-such-program').error.code, spawnSync('sleep', ['5'], { timeout: 20 }).error.code]
  },
  'child_process: later': async () => {
    const { exec, execFile, spawn } = await import('node:child_process')
    const { once } = await import('node:events')
    const { promisify } = await import('node:util')
    const cat = spawn('cat')
    const closed = once(cat, 'close')
    cat.stdin.end('piped')
    const sleeper = spawn('sleep', ['5'])
    const killed = once(sleeper, 'exit')
    sleeper.kill()
    return [String(Buffer.concat(await chunksOf(cat.stdout))), await closed, await killed, await promisify(exec)('echo a; echo b >&2'),
      await codes(() => promisify(exec)('exit 4'), () => promisify(execFile)('no-such-program'), () => once(spawn('no-such-program'), 'spawn'), () => promisify(exec)('echo 12345', { maxBuffer: 2 }))]
  },
}
