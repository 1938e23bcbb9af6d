import { type AnyStateMachine, assign, setup } from 'xstate';
import { shape, someText } from '../../internal/check.js';
import { doneOf, type RuleEvent } from '../events.js';
import {
  checkKey,
  each,
  FORBIDDEN,
  inWords,
  type KeyOf,
  keyIn,
  namesOf,
  plain,
  someTools,
  type Tools,
} from './vocabulary.js';

export function requires<const Tool extends Tools, const After extends Tools>(
  tool: Tool,
  options: { after: After; key?: NoInfer<KeyOf<Tool> & KeyOf<After>>; resetBy?: Tools },
): AnyStateMachine {
  someTools(tool, 'rule.requires: tool');
  shape({ after: someTools, key: someText, resetBy: someTools }, ['after'])(options, 'rule.requires: options');
  const { after, key, resetBy } = options;
  const [governed, successes, resets] = [namesOf(tool), namesOf(after).map(doneOf), namesOf(resetBy)];
  const id = `${inWords(tool)} requires ${inWords(after)}`;
  const description =
    `Call ${inWords(tool)} only once ${inWords(after)} has succeeded${key ? ` with the same ${key}` : ''}` +
    `${resetBy ? `, and again after each ${inWords(resetBy)}` : ''}.`;

  if (key === undefined) {
    return plain.createMachine({
      id,
      description,
      initial: 'locked',
      states: {
        locked: { on: { ...each(resets, 'locked'), ...each(governed, FORBIDDEN), ...each(successes, 'unlocked') } },
        unlocked: { on: { ...each(governed, 'unlocked'), ...each(resets, 'locked') } },
      },
    });
  }

  checkKey(key, [tool, after].flat() as Tools, 'rule.requires: options');
  const governedResets = governed.filter((name) => resets.includes(name));
  return setup({
    types: {} as { context: { unlocked: string[] }; events: RuleEvent },
    guards: {
      hasKey: ({ event }) => keyIn(event, key) !== '',
      isUnlocked: ({ context, event }) => context.unlocked.includes(keyIn(event, key)),
      isNoneUnlocked: ({ context }) => context.unlocked.length === 0,
    },
    actions: {
      // Sorted, so that the order of two successes cannot matter, and the calls may overlap.
      unlock: assign(({ context, event }) => ({
        unlocked: [...new Set([...context.unlocked, keyIn(event, key)])].sort(),
      })),
      // A reset that does not have the key may have touched anything.
      lock: assign(({ context, event }) => {
        const value = keyIn(event, key);
        return { unlocked: value === '' ? [] : context.unlocked.filter((other) => other !== value) };
      }),
    },
  }).createMachine({
    id,
    description,
    context: { unlocked: [] },
    initial: 'locked',
    states: {
      locked: {
        on: {
          ...each(resets, 'locked'),
          ...each(governed, FORBIDDEN),
          ...each(successes, { guard: 'hasKey', target: 'unlocked', actions: 'unlock' }),
        },
      },
      unlocked: {
        always: { guard: 'isNoneUnlocked', target: 'locked' },
        on: {
          ...each(resets, { actions: 'lock' }),
          ...each(governed, { guard: 'isUnlocked', target: 'unlocked' }),
          ...each(governedResets, { guard: 'isUnlocked', actions: 'lock' }),
          ...each(successes, { guard: 'hasKey', actions: 'unlock' }),
        },
      },
    },
  });
}
