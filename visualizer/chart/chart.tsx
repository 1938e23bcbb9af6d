import { type ReactElement, useEffect, useRef, useState } from 'react';
import { type Camera, createCamera } from './camera.js';
import { Drawing, type Lighting, layoutFor } from './drawing.js';

/** A whole machine, which can be dragged and zoomed. Until it is, the view follows the active state. */
export function Chart({ definition, lighting }: { definition: string; lighting: Lighting }): ReactElement {
  const layout = layoutFor(definition);
  const svg = useRef<SVGSVGElement>(null);
  const scene = useRef<SVGGElement>(null);
  const [camera, setCamera] = useState<Camera>();
  useEffect(
    () => setCamera(createCamera(svg.current as SVGSVGElement, scene.current as SVGGElement, layout)),
    [layout],
  );

  const active = layout.boxes.findLast(({ path }) => lighting.states.includes(path));
  useEffect(() => {
    camera?.follow(active);
    const observer = new ResizeObserver(() => camera?.follow(active));
    observer.observe(svg.current as SVGSVGElement);
    return () => observer.disconnect();
  }, [camera, active]);

  return (
    <div className="chart">
      <svg ref={svg} role="img" aria-label={`The chart, in the state ${lighting.states.at(-1)}`}>
        <g ref={scene}>
          <Drawing layout={layout} lighting={lighting} />
        </g>
      </svg>
      <div className="camera">
        <button type="button" aria-label="Zoom in" onClick={() => camera?.zoomBy(1.25)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => camera?.zoomBy(0.8)}>
          −
        </button>
        <button type="button" onClick={() => camera?.showAll()}>
          Fit
        </button>
        <button type="button" onClick={() => camera?.reset()}>
          Follow
        </button>
      </div>
    </div>
  );
}
