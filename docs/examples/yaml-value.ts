// Reads one value of a YAML file in the workspace: TypeScript, with a library. Needs --allow fs and --npm-registry.
import { parse } from 'npm:yaml@2'

interface Query {
  file: string
  path: string
}

function valueAt(document: unknown, path: string): unknown {
  let value = document
  for (const key of path.split('.').filter(Boolean)) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) {
      throw new Error(`There is no "${key}" on the way to ${path}.`)
    }
    value = (value as Record<string, unknown>)[key]
  }
  return value
}

export default {
  inject: ['fs'],
  apply(ctx: Context) {
    ctx.tools.register({
      name: 'yaml_value',
      description: 'Read one value of a YAML file.',
      parameters: {
        file: { type: 'string', required: true, description: 'A path in the workspace.' },
        path: { type: 'string', default: '', description: 'Keys and indices with dots between, as in jobs.test.steps.0' },
      },
      async execute({ file, path }: Query, { signal }) {
        return valueAt(parse(await ctx.fs.readText(await ctx.fs.resolve(file), signal)), path)
      },
    })
  },
} satisfies CordisPlugin
