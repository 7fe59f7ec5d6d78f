/** Reads and searches sessions' logs. Results are copies. A rejection has a `code` that begins with SESSION_QUERY_. */
interface SessionQueryService {
  /** The events that the model sees now, in its order. */
  readSurface(id: string): Promise<{ session: SessionHeader; capturedThroughSeq: number | null; events: SessionEvent[] }>
  /** The whole log. */
  readSession(id: string): Promise<{ session: SessionHeader; events: SessionEvent[] }>
  /** All sessions, newest first. */
  listSessions(): Promise<{ header: SessionHeader; live: true; persisted: false }[]>
  /** A record for each event, without its data. */
  listEvents(id: string): Promise<EventRecord[]>
  /** One event, with up to 50 of its neighbours on each side. */
  readEvent(query: { sessionId: string; seq: number; before?: number; after?: number }): Promise<{ session: SessionHeader; target: SessionEvent; events: SessionEvent[]; startSeq: number; endSeq: number }>
  /** Which events replaced an event, were replaced by it, are cited by it and cite it. */
  traceEvent(query: { sessionId: string; seq: number }): Promise<{ session: SessionHeader; target: EventRecord; replacedBy?: number; replacementChain: number[]; replacedEventSeqs: number[]; sourceEventSeqs: number[]; derivedEventSeqs: number[] }>
  /** The latest title. */
  readTitle(id: string): Promise<{ title: string; messageSeqs: number[]; source: Json; eventSeq: number; updatedAt: number } | undefined>
  /** The events that have text and pass every filter, each with that text. */
  filterEvents(id: string, filters: EventFilter[]): Promise<(EventRecord & { text: string })[]>
}
/** An event without its data. `shadowed` means that a compaction has hidden it. */
type EventRecord = { sessionId: string; seq: number; type: string; time: number; surface: 'current' | 'shadowed' | 'log-only' }
/** Bounds are inclusive. `text` is a literal, matched in any case and with any white space. */
type EventFilter = { kind: 'seq' | 'time'; from?: number; to?: number } | { kind: 'type' | 'surface'; values: string[] } | { kind: 'text'; text: string }
