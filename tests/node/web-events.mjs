// Cases for events and signals.
import { codes, outcomes, recorded } from './compare.mjs'

export const EVENTS = {
  'MessageChannel, MessagePort: copies arrive later and in order': async () => {
    const { port1, port2 } = new MessageChannel()
    const sent = { n: 1 }
    const heard = []
    port1.postMessage(sent)
    sent.n = 2
    await new Promise(resolve => {
      port2.onmessage = ({ data }) => heard.push(data) === 3 && resolve()
      port1.postMessage(sent)
      heard.push('first')
    })
    port1.close()
    return [heard, port2 instanceof MessagePort]
  },
  'Event: before, during and after its dispatch': () => {
    const target = new EventTarget()
    const event = new Event('note', { cancelable: true })
    const state = () => [event.type, event.target === target, event.currentTarget === target, event.eventPhase, event.defaultPrevented, event.isTrusted]
    const states = [state()]
    target.addEventListener('note', () => {
      event.preventDefault()
      states.push(state())
    })
    return [target.dispatchEvent(event), states, state(), `${event}`, Event.AT_TARGET]
  },
  'Event, EventTarget: bad arguments': () => codes(
    () => new Event(),
    () => new Event('a', 1),
    () => new EventTarget().dispatchEvent({ type: 'a' }),
    () => new EventTarget().addEventListener('a', 1),
  ),
  'EventTarget: which listeners are called': () => {
    const target = new (class extends EventTarget {})()
    const heard = []
    const twice = () => heard.push('twice')
    const removed = () => heard.push('removed')
    target.addEventListener('a', twice)
    target.addEventListener('a', twice)
    target.addEventListener('a', function () {
      heard.push(this === target)
      target.removeEventListener('a', removed)
    })
    target.addEventListener('a', removed)
    target.addEventListener('a', { handleEvent: () => heard.push('object') }, { once: true })
    target.addEventListener('a', () => heard.push('aborted'), { signal: AbortSignal.abort() })
    target.addEventListener('a', event => event.stopImmediatePropagation())
    target.addEventListener('a', () => heard.push('stopped'))
    target.addEventListener('__proto__', () => heard.push('odd name'))
    for (const type of ['a', 'a', 'b', '__proto__']) target.dispatchEvent(new Event(type))
    return heard
  },
  'CustomEvent': () => [new CustomEvent('a', { detail: { n: 1 } }).detail, new CustomEvent('a').detail, new CustomEvent('a') instanceof Event],
  'MessageEvent': () => {
    const { data, origin, lastEventId, source, ports } = new MessageEvent('message', { data: [1], lastEventId: '7' })
    return [data, origin, lastEventId, source, ports]
  },
  'ErrorEvent': recorded(['broke', '', 3, 'RangeError'], () => {
    const { message, filename, lineno, error } = new ErrorEvent('error', { message: 'broke', lineno: 3, error: new RangeError() })
    return [message, filename, lineno, error.name]
  }),
  'AbortController': () => {
    const controller = new AbortController()
    const heard = []
    controller.signal.onabort = event => heard.push([event.type, event.isTrusted, event.target.reason])
    controller.abort('first')
    controller.abort('second')
    return [heard, controller.signal instanceof EventTarget, `${controller}`]
  },
  'AbortSignal': () => outcomes(
    () => {
      const controller = new AbortController()
      const either = AbortSignal.any([new AbortController().signal, controller.signal])
      controller.abort('why')
      return [either.aborted, either.reason]
    },
    () => AbortSignal.abort().throwIfAborted(),
    () => AbortSignal.timeout('soon'),
    () => new AbortSignal(),
  ),
}
