/** A function that plugins call, with whatever they like. It checks or converts its own arguments. */
type Unchecked = (this: any, ...args: any[]) => any
type Methods = Record<string | symbol, Unchecked> & ThisType<any>
/** A constructor written as a function, since older libraries inherit from it with `Parent.call(this)`. */
type OldStyleClass = Unchecked & (new (...args: any[]) => any) & Record<string, any>
