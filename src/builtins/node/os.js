// `node:os`.

import { Array, Object, String } from 'host:intrinsics'
import { env } from './environment.js'
import { errno, signals } from './errno.rs'
import { complete } from './missing.js'
import { arch, gid, machine, uid, workspace } from './system.rs'

const homedir = () => env.HOME || machine().account()?.homedir || workspace

function tmpdir() {
  const folder = env.TMPDIR || env.TMP || env.TEMP || '/tmp'
  return folder.length > 1 && folder.endsWith('/') ? folder.slice(0, -1) : folder
}

/** Only their number is known. */
function cpus() {
  const unknown = () => ({ model: 'unknown', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } })
  return Array.from({ length: machine().processors() }, unknown)
}

const FACTS = /** @type {const} */ (['type', 'hostname', 'release', 'version', 'machine', 'uptime', 'totalmem', 'freemem', 'loadavg'])

export default complete('os', {
  ...Object.fromEntries(FACTS.map(fact => [fact, () => machine()[fact]])),
  homedir, tmpdir, cpus,
  EOL: '\n',
  constants: { errno, signals },
  arch: () => arch,
  platform: () => 'linux',
  endianness: () => 'LE',
  availableParallelism: () => machine().processors(),
  userInfo: () => ({ uid, gid, ...machine().account() ?? { username: String(uid), homedir: homedir(), shell: null } }),
})
