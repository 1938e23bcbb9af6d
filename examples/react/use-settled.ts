import { useEffect, useState } from 'react';

const SETTLING_MS = 500;

/**
 * Whether `layout` has stayed the same for a moment. A button that has just appeared or moved must not be enabled, or
 * it takes a click that was meant for another, such as the second half of a double click.
 */
export function useSettled(layout: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLING_MS, layout);
    return () => clearTimeout(timer);
  }, [layout]);
  return settled === layout;
}
