/** `SessionId`, which gives back its argument. */
declare module '@deepseek-ai/dsh-session' {
  export function SessionId(id: string): string
}
