import { useReducer } from 'react';
import type { ShownRequest } from '../../src/inspect/requests.js';
import type { Run } from '../model/run.js';

/** A reply to one question: the options that are chosen, and the person's own words. */
export interface Reply {
  chosen: string[];
  text: string;
}

/** What a person has entered for one request, or as a message. */
export interface Draft {
  text?: string;
  replies?: Record<number, Reply>;
  /** The call's arguments as JSON text, while they are being edited. */
  args?: string;
  /** The request that these arguments were sent in answer to. */
  sentFor?: ShownRequest;
}

export interface Drafts {
  byId: ReadonlyMap<string, Draft>;
  change: (id: string, fields: Draft) => void;
}

// Drafts outlive their cards, which come and go with the step and the run that are shown.
const draftsByRoot = new WeakMap<Run, Map<string, Draft>>();

/** The drafts of a run's whole team, by the id of a request or of a run, since a lead shows its members' requests too. */
export function useDrafts({ root }: Run): Drafts {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const byId = draftsByRoot.get(root) ?? new Map<string, Draft>();
  draftsByRoot.set(root, byId);
  return {
    byId,
    change(id, fields) {
      byId.set(id, { ...byId.get(id), ...fields });
      redraw();
    },
  };
}
