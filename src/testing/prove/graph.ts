import { concerns } from '../../rules/events.js';
import type { Subject } from '../world/build.js';
import { A_MESSAGE, AN_ANSWER, type CallMove, LOOP_MOVES, type LoopMove, movesOf, type PlannedCall } from './moves.js';
import { afterAll, RuleNode } from './rule-node.js';
import { Outgrown, type ProofSettings } from './settings.js';

/** Where all of the rules stand, at a moment when the model may be asked. */
export interface Position {
  id: number;
  nodes: readonly RuleNode[];
  /** Where each of the graph's moves leads, if it can be made. It is filled in when it is first needed. */
  targets?: (Position | undefined)[];
}

/** The positions of an agent's rules, with calls made one at a time. It grows as far as it is searched. */
export class Graph {
  readonly moves: readonly (CallMove | LoopMove)[];
  /** After the first prompt. */
  readonly start: Position;
  readonly #positions = new Map<string, Position>();
  /** For each move, the places of the rules that it concerns. */
  readonly #concerned: number[][];

  constructor(
    readonly subject: Subject,
    readonly samples: readonly PlannedCall[],
    readonly settings: Required<ProofSettings>,
  ) {
    const { rules } = subject;
    this.moves = [...samples.flatMap(movesOf), ...LOOP_MOVES];
    this.#concerned = this.moves.map((move) =>
      rules.flatMap((rule, at) => (move.type !== 'call' || concerns(rule, move.sample.name) ? at : [])),
    );
    this.start = this.#at(
      rules.map((rule) => new RuleNode(rule, settings.maxStatesPerRule).after(A_MESSAGE) as RuleNode),
    );
  }

  /** An `accepted` reply ends the run, so its target is the position that it was given in. */
  targetsOf(position: Position): readonly (Position | undefined)[] {
    position.targets ??= this.#expand(position);
    return position.targets;
  }

  #expand(position: Position): (Position | undefined)[] {
    const { spec, bounds } = this.subject;
    const mayRetry = bounds.maxAttempts > 1;
    const mayReject = !!(spec.completion?.verify ?? spec.output);
    const opensPhase = position.nodes.some((node) => node.opensPhase);
    const isAccepted = !opensPhase && position.nodes.every((node) => node.after(AN_ANSWER)?.mayFinish);
    return this.moves.map((move, index) => {
      if (move.type === 'accepted') return isAccepted ? position : undefined;
      if (move.type === 'rejected' && !(isAccepted && mayReject && mayRetry)) return undefined;
      if (move.type === 'continued' && !opensPhase && (isAccepted || !mayRetry)) return undefined;
      return this.#after(position, move, this.#concerned[index] as number[]);
    });
  }

  #after(position: Position, { events }: CallMove | LoopMove, concerned: number[]): Position | undefined {
    let { nodes } = position;
    for (const at of concerned) {
      const node = afterAll(nodes[at] as RuleNode, events);
      if (!node) return undefined;
      if (node !== nodes[at]) nodes = nodes.with(at, node);
    }
    return nodes === position.nodes ? position : this.#at(nodes);
  }

  #at(nodes: readonly RuleNode[]): Position {
    const key = nodes.map(({ id }) => id).join();
    const known = this.#positions.get(key);
    if (known) return known;
    checkSize(this.#positions.size, this.settings, 'The rules together');
    const position = { id: this.#positions.size, nodes };
    this.#positions.set(key, position);
    return position;
  }
}

export function checkSize(size: number, { maxStates }: Required<ProofSettings>, subject: string): void {
  if (size < maxStates) return;
  throw new Outgrown(`${subject} have more than ${maxStates} states. Give fewer sample calls, or raise maxStates.`);
}
