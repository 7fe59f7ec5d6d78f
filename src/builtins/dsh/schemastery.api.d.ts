/** Builds schemas for `Config` and for settings. Also under the bare name, unless that is installed. */
declare module '@deepseek-ai/schemastery' {
  interface Schema<Value = any> {
    (data?: unknown): Value
    default(value: Value): this
    description(text: string): this
    role(name: string, extra?: unknown): this
    pattern(pattern: RegExp): this
    min(bound: number): this
    max(bound: number): this
    step(size: number): this
    required(isOn?: boolean): this
    hidden(isOn?: boolean): this
    toJSON(): Json
  }
  type ValueOf<Given> = Given extends Schema<infer Value> ? Value : Given
  const Schema: {
    any(): Schema
    string(): Schema<string>
    number(): Schema<number>
    natural(): Schema<number>
    percent(): Schema<number>
    boolean(): Schema<boolean>
    const<const Value>(value: Value): Schema<Value>
    array<Item>(item: Schema<Item>): Schema<Item[]>
    dict<Item>(item: Schema<Item>): Schema<Record<string, Item>>
    object<Fields extends Record<string, Schema>>(fields: Fields): Schema<{ [Key in keyof Fields]: ValueOf<Fields[Key]> }>
    union<const Choices extends readonly unknown[]>(choices: Choices): Schema<ValueOf<Choices[number]>>
    tuple(items: Schema[]): Schema<any[]>
    intersect(parts: Schema[]): Schema
    transform<From, To>(from: Schema<From>, convert: (value: From) => To): Schema<To>
  }
  export default Schema
}
