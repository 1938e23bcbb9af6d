import { useEffect, useReducer } from 'react';
import type { Run } from '../model/run.js';

const TICK_MS = 200;

/** The run's present: the time while it is live, and else that of its last step. Senders share this machine's clock. */
export function useNow({ isLive, steps }: Run): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = isLive ? setInterval(tick, TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isLive]);
  return Math.max(steps.at(-1)?.at ?? 0, isLive ? Date.now() : 0);
}
