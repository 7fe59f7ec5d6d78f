/** Tokens for other services. The user stores one from a terminal, with `cordis-host credentials set NAME`, so that it never enters the conversation. Stored values are blanked out of all results and logs. */
interface CredentialsService {
  /** The value as it is now, or `undefined`. It never reads the environment. @param name As for an environment variable, such as `WEATHER_TOKEN`. */
  resolve(name: string): Promise<{ value: string; source: 'file' } | undefined>
  /** Whether it is set, without its value. */
  describe(name: string): Promise<{ configured: boolean; source?: 'file'; writable: boolean }>
  /** Stores a value that the plugin has obtained itself, such as a refreshed token. */
  set(name: string, value: string): Promise<void>
  /** Removes it, if it is there. */
  unset(name: string): Promise<void>
}
