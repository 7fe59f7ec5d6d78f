// The branch and the changed files of a repository in the workspace. Needs --allow shell.

/** @type {CordisPlugin} */
export default {
  inject: ['shell'],
  apply(ctx) {
    ctx.tools.register({
      name: 'git_status',
      description: 'Show the branch and the changed files of a Git repository.',
      parameters: { folder: { type: 'string', description: 'The repository; by default, the workspace.' } },
      async execute({ folder = '.' }, { signal }) {
        // The folder goes in a variable, so that the shell never reads it as code.
        const command = 'git -C "$FOLDER" status --porcelain --branch --no-renames -z'
        const { exitCode, stdout, stderr } = await ctx.shell.run({ command, env: { FOLDER: folder }, signal })
        if (exitCode !== 0) throw new Error(stderr.text.trim())
        if (stdout.truncated) throw new Error('There are too many changes to list.')
        const [branch, ...changes] = stdout.text.split('\0').filter(Boolean)
        return {
          branch: branch.slice('## '.length),
          changes: changes.map(line => ({ status: line.slice(0, 2).trim(), path: line.slice(3) })),
        }
      },
    })
  },
}
