// Run from the top of the repository, so that it reaches every script.
import js from '@eslint/js'
import globals from 'globals'

const inSandbox = { ...globals['shared-node-browser'], harness: 'readonly' }

export default [
  { ignores: ['target', 'dist', 'tests/stored'] },
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_' }] } },
  { files: ['src/**/*.js'], languageOptions: { globals: inSandbox } },
  { files: ['docs/**/*.js'], languageOptions: { globals: { ...inSandbox, Buffer: 'readonly', process: 'readonly' } } },
  // These plugins are the bodies of functions.
  { files: ['benches/**/*.js', 'tests/host/*.js'], languageOptions: { sourceType: 'commonjs', globals: inSandbox } },
  { files: ['benches/**/*.mjs'], languageOptions: { globals: inSandbox } },
  { files: ['tests/**/*.mjs'], languageOptions: { globals: globals.node } },
]
