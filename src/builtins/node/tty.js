// `node:tty`, which libraries ask before they colour their output. A plugin has no terminal.

import { complete } from './missing.js'

export default complete('tty', { isatty: () => false })
