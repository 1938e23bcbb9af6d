import { type ReactElement, useId } from 'react';
import type { ChartTransition } from '../../src/diagram/graph.js';
import { classes } from './classes.js';
import {
  type Box,
  HEAD,
  type Layout,
  type Line,
  layoutOf,
  type Measure,
  PAD,
  type Point,
  ROW,
  type Row,
} from './layout.js';
import { byDefinition, machineOf } from './machine.js';

const FONTS = { name: '700 13px system-ui, sans-serif', row: '12px system-ui, sans-serif' };
const canvas = new OffscreenCanvas(1, 1).getContext('2d') as OffscreenCanvasRenderingContext2D;
const measure: Measure = (text, kind) => Object.assign(canvas, { font: FONTS[kind] }).measureText(text).width;

export const layoutFor = byDefinition((definition) => layoutOf(machineOf(definition), measure));

/** What is lit in a machine's drawing. */
export interface Lighting {
  states: readonly string[];
  isTaken: (transition: ChartTransition) => boolean;
  /** How many calls a rule has denied in each state. */
  denials?: ReadonlyMap<string, number>;
}

/** The content of an `svg` that shows every state and transition of a machine. */
export function Drawing({ layout, lighting }: { layout: Layout; lighting: Lighting }): ReactElement {
  const id = useId();
  const isLit = ({ rows }: Line): boolean => rows.some(({ transition }) => lighting.isTaken(transition));
  return (
    <g className="drawing" style={{ font: FONTS.row }}>
      {['plain', 'taken'].map((kind) => (
        <marker
          key={kind}
          id={id + kind}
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
      {layout.boxes.map((box) => (
        <StateBox key={box.state.id} box={box} lighting={lighting} />
      ))}
      {layout.lines
        .toSorted((a, b) => Number(isLit(a)) - Number(isLit(b)))
        .map((line) => (
          <path
            key={line.rows[0]?.transition.id}
            className={classes({ line: true, taken: isLit(line) })}
            d={curveThrough(line.points)}
            markerEnd={`url(#${id}${isLit(line) ? 'taken' : 'plain'})`}
          />
        ))}
      {layout.lines.map(({ rows, label: { x, y, width } }) => (
        <g key={rows[0]?.transition.id} className="on-line" transform={`translate(${x} ${y})`}>
          <Rows rows={rows} width={width} lighting={lighting} />
        </g>
      ))}
    </g>
  );
}

function StateBox({ box, lighting }: { box: Box; lighting: Lighting }): ReactElement {
  const { state, path, title, x, y, width, height, rows, isGroup } = box;
  const denied = lighting.denials?.get(path);
  return (
    <g
      className={classes({
        state: true,
        group: isGroup,
        final: state.type === 'final',
        active: lighting.states.includes(path),
        denying: denied,
      })}
      data-state={path}
      transform={`translate(${x} ${y})`}
    >
      <title>{state.description}</title>
      <rect className="frame" width={width} height={height} rx="7" />
      <text className="name" x={PAD} y="18" style={{ font: FONTS.name }}>
        {title}
      </text>
      <g transform={`translate(${PAD} ${HEAD - 1})`}>
        <Rows rows={rows} width={width - 2 * PAD} lighting={lighting} />
      </g>
      {denied && (
        <g className="denials" transform={`translate(${width - 1} 1)`}>
          <circle r="7" />
          <path d="M-3.5 0h7" />
        </g>
      )}
    </g>
  );
}

function Rows({ rows, width, lighting }: { rows: Row[]; width: number; lighting: Lighting }): ReactElement[] {
  return rows.map(({ text, transition }, index) => (
    <g
      key={transition?.id ?? text}
      className={classes({ row: true, taken: transition && lighting.isTaken(transition) })}
      transform={`translate(0 ${index * ROW})`}
    >
      <title>{transition?.actions.join(', ')}</title>
      <rect x="-4" width={width + 8} height={ROW} rx="3" />
      <text y="12">{text}</text>
    </g>
  ));
}

/** Rounds each corner, from the middle of one segment to the middle of the next. */
function curveThrough(points: Point[]): string {
  const at = ({ x, y }: Point): string => `${x} ${y}`;
  const between = (a: Point, b: Point): string => at({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${at(point)}`;
    return after ? `L${between(before, point)}Q${at(point)} ${between(point, after)}` : `L${at(point)}`;
  });
  return parts.join('');
}
