// Lists the open issues of a GitHub repository, private ones too. Needs --allow web, and a token:
//   cordis-host credentials set GITHUB_TOKEN

/** @type {CordisPlugin} */
export default {
  inject: ['credentials', 'settings', 'web'],
  apply(ctx) {
    const settings = ctx.settings.register('github', {
      type: 'object',
      properties: { api: { type: 'string', default: 'https://api.github.com', description: 'The token is sent here.' } },
    })

    ctx.tools.register({
      name: 'github_issues',
      description: 'List the newest open issues of a GitHub repository.',
      parameters: {
        repository: { type: 'string', required: true, pattern: '^[\\w-]+/[\\w.-]+$', description: 'As owner/name.' },
      },
      async execute({ repository }, { signal }) {
        // Asked for at each call, so that a new token works at once.
        const token = await ctx.credentials.resolve('GITHUB_TOKEN')
        if (!token) throw new Error('Ask the user to run this in a terminal: cordis-host credentials set GITHUB_TOKEN')

        const headers = { accept: 'application/vnd.github+json', authorization: `Bearer ${token.value}` }
        const response = await fetch(`${settings.get().api}/repos/${repository}/issues`, { headers, signal })
        if (!response.ok) throw new Error(`GitHub answered ${response.status}: ${await response.text()}`)

        /** @type {{ number: number, title: string, pull_request?: object }[]} */
        const issues = await response.json()
        return issues.filter(issue => !issue.pull_request).map(({ number, title }) => ({ number, title }))
      },
    })
  },
}
