import { useEffect, useState } from 'react';

/** Where the user is. With no step, the page follows the run. */
export interface Place {
  runId?: string;
  step?: number;
}

/** Browsers refuse to rewrite the address as often as a drag of the scrubber would. */
const SETTLE_MS = 150;

/** The place that the user has chosen, which a link may do too. */
export function usePlace(): [Place, (place: Place) => void] {
  const [place, go] = useState(() => placeIn(location.href));
  useEffect(() => {
    const onLink = ({ newURL }: HashChangeEvent): void => go(placeIn(newURL));
    addEventListener('hashchange', onLink);
    return () => removeEventListener('hashchange', onLink);
  }, []);
  return [place, go];
}

/** Keeps the address a link to what is shown. */
export function useLinkTo({ runId, step }: Place): void {
  useEffect(() => {
    if (runId === undefined) return undefined;
    const link = new URLSearchParams({ run: runId, ...(step !== undefined && { step: String(step + 1) }) });
    const write = (): void => history.replaceState(null, '', `#${link.toString()}`);
    // A reload must never come back to another run than the one in view.
    if (placeIn(location.href).runId !== runId) write();
    const timer = setTimeout(write, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [runId, step]);
}

function placeIn(url: string): Place {
  const link = new URLSearchParams(new URL(url).hash.slice(1));
  const step = Number(link.get('step'));
  return { runId: link.get('run') ?? undefined, step: Number.isInteger(step) && step > 0 ? step - 1 : undefined };
}
