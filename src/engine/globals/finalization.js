// The language allows a registry that never calls back. The engine's own would do so amid the work of whichever plugin
// set off a collection, and that plugin would be blamed for the callback.

export default () => class FinalizationRegistry {
  register() {}
  unregister() { return false }
}
