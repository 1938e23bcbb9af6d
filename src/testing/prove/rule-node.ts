import { copy } from '../../internal/json.js';
import { isStart, type RuleEvent } from '../../rules/events.js';
import { allows, mayFinish } from '../../rules/judge.js';
import type { Rule } from '../../rules/rule.js';
import { fingerprintOf, type RuleState } from '../../rules/state.js';
import { step } from '../../rules/step.js';
import { AN_ANSWER } from './moves.js';
import { Outgrown } from './settings.js';

/** One state of one rule. It remembers what the chart's own functions said of it, so each is asked only once. */
export class RuleNode {
  readonly rule: Rule;
  readonly state: RuleState;
  readonly id: number;
  readonly mayFinish: boolean;
  /** A final reply here leads to instructions, so the run goes on. */
  readonly opensPhase: boolean;
  readonly #known: Map<string, RuleNode>;
  readonly #maxStates: number;
  readonly #next = new Map<RuleEvent, RuleNode | null>();

  constructor(rule: Rule, maxStates: number, state = rule.initial.state, known = new Map<string, RuleNode>()) {
    if (known.size >= maxStates) {
      throw new Outgrown(
        `"${rule.name}" has more than ${maxStates} states, counting its context. ` +
          'Keep its context finite, give fewer sample calls, or raise maxStatesPerRule.',
      );
    }
    this.rule = rule;
    this.state = state;
    this.id = known.size;
    this.mayFinish = mayFinish(rule, state);
    this.opensPhase = step(rule, state, copy(AN_ANSWER)).entered.length > 0;
    this.#known = known.set(fingerprintOf(state), this);
    this.#maxStates = maxStates;
  }

  /** Where an event leads, or null for the start of a call that the rule does not allow. */
  after(event: RuleEvent): RuleNode | null {
    let next = this.#next.get(event);
    if (next === undefined) {
      next = this.#take(event);
      this.#next.set(event, next);
    }
    return next;
  }

  #take(event: RuleEvent): RuleNode | null {
    if (isStart(event) && !allows(this.rule, this.state, copy(event))) return null;
    const { state } = step(this.rule, this.state, copy(event));
    if (state === this.state) return this;
    return this.#known.get(fingerprintOf(state)) ?? new RuleNode(this.rule, this.#maxStates, state, this.#known);
  }
}

/** Where some events lead, or null if one of them is not allowed. */
export function afterAll(from: RuleNode, events: readonly RuleEvent[]): RuleNode | null {
  let node: RuleNode | null = from;
  for (const event of events) node &&= node.after(event);
  return node;
}

/** The same for a claim, which is also broken if it throws. */
export function claimAfter(from: RuleNode, events: readonly RuleEvent[]): RuleNode | null {
  const node = afterAll(from, events);
  return node?.state.fault === undefined ? node : null;
}
