import { type AnyStateMachine, assign, setup } from 'xstate';
import { aCount, shape, someText } from '../../internal/check.js';
import type { RuleEvent } from '../events.js';
import { checkKey, each, FORBIDDEN, inWords, type KeyOf, keyIn, namesOf, someTools, type Tools } from './vocabulary.js';

export function atMost<const Tool extends Tools>(
  tool: Tool,
  count: number,
  options: { key?: NoInfer<KeyOf<Tool>> } = {},
): AnyStateMachine {
  someTools(tool, 'rule.atMost: tool');
  aCount(count, 'rule.atMost: count');
  shape({ key: someText })(options, 'rule.atMost: options');
  const { key } = options;
  const governed = namesOf(tool);
  const id = `at most ${count} ${inWords(tool)}`;
  const limit = `Call ${inWords(tool)} at most ${count === 1 ? 'once' : `${count} times`}`;

  if (key === undefined) {
    return setup({
      types: {} as { context: { starts: number }; events: RuleEvent },
      guards: { isSpent: ({ context }) => context.starts >= count },
      actions: { count: assign(({ context }) => ({ starts: context.starts + 1 })) },
    }).createMachine({
      id,
      description: `${limit}.`,
      context: { starts: 0 },
      initial: 'available',
      states: {
        available: { always: { guard: 'isSpent', target: 'spent' }, on: each(governed, { actions: 'count' }) },
        spent: { on: each(governed, FORBIDDEN) },
      },
    });
  }

  checkKey(key, tool, 'rule.atMost: options');
  return setup({
    types: {} as { context: { started: string[] }; events: RuleEvent },
    guards: {
      hasRoom({ context, event }) {
        const value = keyIn(event, key);
        return context.started.filter((other) => other === value).length < count;
      },
    },
    actions: { count: assign(({ context, event }) => ({ started: [...context.started, keyIn(event, key)].sort() })) },
  }).createMachine({
    id: `${id} for each ${key}`,
    description: `${limit} with the same ${key}.`,
    context: { started: [] },
    initial: 'counting',
    states: { counting: { on: each(governed, { guard: 'hasRoom', actions: 'count' }) } },
  });
}
