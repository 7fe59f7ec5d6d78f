import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const repository = path => fileURLToPath(new URL(`../../${path}`, import.meta.url))
export const binary = repository('target/debug/cordis-host')

/** An empty folder that goes when the test ends. */
export function workspace(test) {
  const folder = mkdtempSync(join(tmpdir(), 'cordis-host-'))
  test.after(() => rmSync(folder, { recursive: true }))
  return folder
}
