import { type ReactElement, useEffect, useRef, useState } from 'react';
import type { Step } from '../model/run.js';
import { type Camera, createCamera } from './camera.js';
import { type Box, CHAR, HEAD, type Layout, layoutOf, PAD, ROW, titleOf } from './layout.js';

/** The machine, with the active states and the transitions just taken lit. */
export function Chart({ definition, step }: { definition: string; step: Step }): ReactElement {
  return (
    <section className="chart" aria-label="Chart">
      <Drawing layout={layoutOf(definition)} step={step} />
    </section>
  );
}

function Drawing({ layout, step }: { layout: Layout; step: Step }): ReactElement {
  const svg = useRef<SVGSVGElement>(null);
  const scene = useRef<SVGGElement>(null);
  const [camera, setCamera] = useState<Camera>();
  useEffect(
    () => setCamera(createCamera(svg.current as SVGSVGElement, scene.current as SVGGElement, layout)),
    [layout],
  );

  const active = layout.boxes.findLast(({ path }) => step.states.includes(path));
  useEffect(() => {
    camera?.follow(active);
    const observer = new ResizeObserver(() => camera?.follow(active));
    observer.observe(svg.current as SVGSVGElement);
    return () => observer.disconnect();
  }, [camera, active]);

  const isTaken = (id: string): boolean => step.transitions.includes(id);
  const lines = layout.lines.map((line) => ({ ...line, isLit: line.transitions.some(isTaken) }));
  return (
    <>
      <svg ref={svg} role="img" aria-label={`The chart, in the state ${step.states.at(-1)}`}>
        <defs>
          {['plain', 'taken'].map((kind) => (
            <marker
              key={kind}
              id={kind}
              className={kind}
              markerUnits="userSpaceOnUse"
              markerWidth="8"
              markerHeight="8"
              refX="7"
              refY="4"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
          ))}
        </defs>
        <g ref={scene}>
          {layout.boxes.map((box) => (
            <StateBox key={box.state.id} box={box} isActive={step.states.includes(box.path)} isTaken={isTaken} />
          ))}
          {lines
            .toSorted((a, b) => Number(a.isLit) - Number(b.isLit))
            .map(({ transitions, points, isLit }) => (
              <polyline
                key={transitions[0]}
                className={isLit ? 'line taken' : 'line'}
                points={points.map(({ x, y }) => `${x},${y}`).join(' ')}
                markerEnd={isLit ? 'url(#taken)' : 'url(#plain)'}
              />
            ))}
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
    </>
  );
}

function StateBox({
  box,
  isActive,
  isTaken,
}: {
  box: Box;
  isActive: boolean;
  isTaken: (id: string) => boolean;
}): ReactElement {
  const { state, path, x, y, width, height, rows } = box;
  const isGroup = box.children.length > 0;
  const classes = ['state', isGroup && 'group', state.type === 'final' && 'final', isActive && 'active'].filter(
    Boolean,
  );
  return (
    <g className={classes.join(' ')} data-state={path} transform={`translate(${x} ${y})`}>
      <title>{state.description}</title>
      <rect className="frame" width={width} height={height} rx="7" />
      <text className="name" x={PAD} y="16">
        {titleOf(state)}
      </text>
      {rows.map(({ transition, text }, index) => (
        <g
          key={transition.id}
          className={[
            'row',
            isTaken(transition.id) && 'taken',
            transition.guard?.startsWith('isDeniedBy') && 'guardrail',
          ]
            .filter(Boolean)
            .join(' ')}
          transform={`translate(0 ${HEAD + index * ROW})`}
        >
          <title>{transition.actions.join(', ')}</title>
          <rect x="3" width={isGroup ? text.length * CHAR + 10 : width - 6} height={ROW} rx="3" />
          <text x={PAD} y="11">
            {text}
          </text>
        </g>
      ))}
    </g>
  );
}
