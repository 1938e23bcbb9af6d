import type { InspectedEvent } from '../../inspect/protocol.js';

/** Where a run that may still go on is: in the server's own process, which can command it, or in a sender's. */
export type Origin = 'here' | 'elsewhere';

/** What the server sends a page. */
export type ServerFrame =
  | { type: 'hello'; hostedInspectorUrl: string }
  | { type: 'recording'; name: string; text: string }
  | { type: 'events'; events: InspectedEvent[] }
  | { type: 'origins'; origins: [rootId: string, Origin][] }
  | { type: 'notice'; text: string };
