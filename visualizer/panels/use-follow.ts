import { type RefObject, useLayoutEffect, useRef } from 'react';

/** Scrolled positions are fractional on a zoomed page. */
const SLACK_PX = 4;

interface Following {
  list: RefObject<HTMLDivElement | null>;
  /** The user has scrolled up, and must not be moved. */
  isAway: () => boolean;
}

/**
 * Keeps a list scrolled to where `topFor` says, until the user scrolls up. It follows again when they come back to the
 * end, or when `seeks` changes. The position is read at each render, since a scroll event can come after the next one.
 */
export function useFollow(seeks: unknown, topFor: (list: HTMLElement) => number): Following {
  const list = useRef<HTMLDivElement>(null);
  const left = useRef({ seeks, top: 0 });
  const isAway = (): boolean => {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = list.current ?? {};
    const isAtEnd = scrollHeight - scrollTop - clientHeight < SLACK_PX;
    return left.current.seeks === seeks && scrollTop < left.current.top - SLACK_PX && !isAtEnd;
  };
  // Asked before the list grows, while its end is still where the user saw it.
  const wasAway = isAway();
  useLayoutEffect(() => {
    if (!list.current || wasAway) return;
    list.current.scrollTop = topFor(list.current);
    left.current = { seeks, top: list.current.scrollTop };
  });
  return { list, isAway };
}
