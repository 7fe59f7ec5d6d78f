/** `defineTool`, for `ctx.tools.register`. */
declare module '@deepseek-ai/dsh-tools' {
  export function defineTool(definition: ToolDefinition): ToolDefinition
}
