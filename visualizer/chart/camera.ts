import { select } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import type { Box, Layout } from './layout.js';

/** Below this the rows cannot be read, so the camera follows the active state instead of showing all. */
const READABLE_SCALE = 1;
const MARGIN = 8;

export interface Camera {
  zoomBy(factor: number): void;
  showAll(): void;
  /** Returns to a readable scale, and to following. */
  reset(): void;
  /** Brings a box into view, unless the user has moved the chart. */
  follow(box: Box | undefined): void;
}

export function createCamera(svg: SVGSVGElement, scene: SVGGElement, layout: Layout): Camera {
  let isFollowing = true;
  let active: Box | undefined;
  const behaviour = zoom<SVGSVGElement, unknown>()
    .scaleExtent([0.2, 3])
    .on('zoom', ({ transform, sourceEvent }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      if (sourceEvent) isFollowing = false;
      scene.setAttribute('transform', transform.toString());
      scene.classList.toggle('gliding', !sourceEvent);
    });
  const view = select(svg).call(behaviour);
  const move = (x: number, y: number, scale: number): void =>
    behaviour.transform(view, zoomIdentity.translate(x, y).scale(scale));
  const fitting = (): number =>
    Math.min(1.2, (svg.clientWidth - 2 * MARGIN) / layout.width, (svg.clientHeight - 2 * MARGIN) / layout.height);

  const follow = (box: Box | undefined): void => {
    active = box;
    if (!isFollowing) return;
    const scale = Math.max(READABLE_SCALE, fitting());
    const now = zoomTransform(svg);
    const x = offset(now.x, svg.clientWidth, layout.width * scale, (box?.x ?? 0) * scale, (box?.width ?? 0) * scale);
    const y = offset(now.y, svg.clientHeight, layout.height * scale, (box?.y ?? 0) * scale, (box?.height ?? 0) * scale);
    move(x, y, scale);
  };

  return {
    follow,
    zoomBy(factor) {
      isFollowing = false;
      behaviour.scaleBy(view, factor);
    },
    showAll() {
      isFollowing = false;
      const scale = fitting();
      move((svg.clientWidth - layout.width * scale) / 2, (svg.clientHeight - layout.height * scale) / 2, scale);
    },
    reset() {
      isFollowing = true;
      follow(active);
    },
  };
}

/** Along one axis: centres a chart that fits, and otherwise moves no further than it must to show the box. */
function offset(current: number, view: number, whole: number, start: number, size: number): number {
  if (whole <= view) return (view - whole) / 2;
  const room = Math.min(80, (view - size) / 2);
  const showing = Math.min(Math.max(current, room - start), view - room - start - size);
  return Math.max(view - whole - MARGIN, Math.min(MARGIN, showing));
}
