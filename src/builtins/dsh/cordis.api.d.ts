/** `Service`, a class whose instance provides itself, and the type `Context`. */
declare module '@deepseek-ai/cordis' {
  export type Context = globalThis.Context
  export class Service {
    static readonly init: unique symbol
    constructor(ctx: Context, name?: string)
    protected ctx: Context
    name: string
  }
}
