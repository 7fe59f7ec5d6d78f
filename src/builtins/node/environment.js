// `process.env`. It is the run's own copy, and what its children start from.

import { Proxy, Reflect } from 'host:intrinsics'
import { environment } from './system.rs'

/** What the run began with, which tells a child's environment what the plugin has removed. */
export const initial = environment()

export const env = new Proxy({ ...initial }, {
  set: (variables, name, value) => Reflect.set(variables, name, `${value}`),
})
