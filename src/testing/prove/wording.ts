import { excerpt } from '../../internal/text.js';
import { ANSWER, hears } from '../../rules/events.js';
import type { Rule } from '../../rules/rule.js';
import { nameOfState } from '../../rules/state.js';
import type { Graph } from './graph.js';
import type { CallMove, Move, PlannedCall } from './moves.js';
import type { Samples } from './samples.js';
import { movesIn, type Path } from './search.js';

const ENDINGS = { returns: 'returns', fails: 'fails', crashes: 'is interrupted by a crash' };
const LOOP_MOVES = {
  message: 'A person writes.',
  continued: 'The model gives a final reply, and the rules send it back to work.',
  rejected: 'The model gives a final reply, which fails its check.',
  overtaken: 'The model gives a final reply, and a person writes.',
  accepted: 'The model gives a final reply, and the run is done.',
};

/** A path as a numbered list. */
export function storyOf(path: Path): string {
  const lines = ['The run begins.', ...movesIn(path).map(sentenceOf)];
  return lines.map((line, index) => `${String(index + 1).padStart(3)}. ${line}`).join('\n');
}

function sentenceOf(move: Move): string {
  if (move.type === 'call') return `${callIn(move.sample)} ${ENDINGS[move.ending]}.`;
  if (move.type !== 'overlap') return LOOP_MOVES[move.type];
  const events = move.events.map((event) => {
    const { sample, ending, events: own } = move.calls.find((call) => call.events.includes(event)) as CallMove;
    return event === own[0] ? `${callIn(sample)} starts` : `${sample.name} ${ENDINGS[ending]}`;
  });
  return `In one reply, ${events.join(', ')}.`;
}

function callIn({ name, args }: PlannedCall): string {
  return Object.keys(args).length > 0 ? `${name} ${excerpt(JSON.stringify(args), 200)}` : name;
}

export function standingsAt({ position }: Path): string {
  return position.nodes
    .map(({ rule, state }) => `"${rule.name}" ${state.fault ? 'has thrown' : `is in "${nameOfState(state)}"`}`)
    .join(', and ');
}

/** What the proof took for granted about this agent, a sentence each. */
export function assumptionsOf({ subject, settings }: Graph, samples: Samples, claims: readonly Rule[]): string[] {
  const hasHooks = (['beforeTool', 'afterTool', 'afterLLM'] as const).some((name) => subject.hooks[name]);
  const { all, assumed, trusted } = samples;
  const madeUp = all.filter(({ isMadeUp }) => isMadeUp).map(callIn);
  const hearsAnswers = [...subject.rules, ...claims].some((rule) => hears(rule, ANSWER));
  return [
    `Calls have only the arguments and results of the ${all.length} samples, or fail with a fixed text.`,
    madeUp.length > 0 && `These samples were made up from their schemas: ${madeUp.join(', ')}.`,
    assumed.length > 0 && `These guardrails were assumed to allow a call whenever that matters: ${assumed.join(', ')}.`,
    trusted.length > 0 &&
      `These guardrails were trusted always to deny the samples they denied: ${trusted.join(', ')}.`,
    hasHooks && 'Hooks give no arguments or results other than those of the samples.',
    trusted.length > 0 && subject.hooks.beforeTool && 'beforeTool never gives arguments that a guardrail would deny.',
    claims.length > 0 && `One reply runs at most ${settings.maxAtOnce} of the calls that a claim names side by side.`,
    hearsAnswers && 'No background job keeps the run going after a final reply.',
    'Budgets never run out, and a person may write at any time.',
  ].filter((sentence) => typeof sentence === 'string');
}
