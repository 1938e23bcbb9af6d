import { type AnyStateMachine, assign, setup } from 'xstate';
import { aCount, type Check, expecting, shape, someText } from '../internal/check.js';
import { type Fields, isRecord, sortedJson } from '../internal/json.js';
import type { TypedTool } from '../tools/define-tool.js';
import { doneOf, type RuleEvent } from './events.js';
import { MAY_FINISH } from './rule.js';

/** A tool or its name, or a list of them. A list means any one of its tools. */
export type Tools = Named | readonly Named[];
type Named = string | { readonly name: string };

/** The arguments that all of these tools have. A tool that is given by name may have any. */
export type KeyOf<Given> = keyof ArgsOf<Given extends readonly (infer Each)[] ? Each : Given> & string;
type ArgsOf<Tool> = Tool extends TypedTool<infer Args> ? (unknown extends Args ? Fields : Args) : Fields;

const isNamed = (tool: unknown): boolean => /^[\w-]+$/.test(nameOf(tool as Named) ?? '');
const someTools: Check = expecting("a tool, a tool's name, or a list of those that is not empty", (value) => {
  const tools = [value].flat();
  return tools.length > 0 && tools.every((tool) => (typeof tool === 'string' || isRecord(tool)) && isNamed(tool));
});

function nameOf(tool: Named): string {
  return typeof tool === 'string' ? tool : tool.name;
}

function namesOf(tools: Tools = []): string[] {
  return [tools].flat().map(nameOf);
}

function inWords(tools: Tools): string {
  return namesOf(tools).join(' or ');
}

/** The same transition for each of these events. */
function each<const Transition>(events: string[], transition: Transition): Record<string, Transition> {
  return Object.fromEntries(events.map((event) => [event, transition]));
}

/** In a rule, a transition with no target and no action forbids its event. */
const FORBIDDEN = {};

/** A key's value as text, so that `7` and `"7"` stay apart. It is empty if the call has none. */
function keyIn({ args }: RuleEvent, key: string): string {
  return Object.hasOwn(args, key) && args[key] != null ? sortedJson(args[key]) : '';
}

/** Catches a misspelt key where types cannot, as with a JSON Schema. */
function checkKey(key: string, tools: Tools, path: string): void {
  for (const tool of [tools].flat()) {
    const { properties } = (tool as { inputSchema?: Fields }).inputSchema ?? {};
    if (!isRecord(properties) || Object.hasOwn(properties, key)) continue;
    const known = Object.keys(properties).join(', ') || 'none';
    throw new TypeError(`${path}.key is "${key}", which is no argument of ${nameOf(tool)}. It has: ${known}.`);
  }
}

const plain = setup({ types: {} as { events: RuleEvent } });

function requires<const Tool extends Tools, const After extends Tools>(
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

function never(tool: Tools, options: { after: Tools }): AnyStateMachine {
  someTools(tool, 'rule.never: tool');
  shape({ after: someTools }, ['after'])(options, 'rule.never: options');
  const { after } = options;
  return plain.createMachine({
    id: `never ${inWords(tool)} after ${inWords(after)}`,
    description: `Never call ${inWords(tool)} once ${inWords(after)} has been called.`,
    initial: 'open',
    states: {
      open: { on: { ...each(namesOf(tool), 'open'), ...each(namesOf(after), 'closed') } },
      closed: { on: { ...each(namesOf(after), 'closed'), ...each(namesOf(tool), FORBIDDEN) } },
    },
  });
}

function atMost<const Tool extends Tools>(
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

function beforeDone(tool: Tools, options: { after?: Tools } = {}): AnyStateMachine {
  someTools(tool, 'rule.beforeDone: tool');
  shape({ after: someTools })(options, 'rule.beforeDone: options');
  const { after } = options;
  const since = after ? ` after the last ${inWords(after)}` : '';
  return plain.createMachine({
    id: `${inWords(tool)} before done`,
    description: `Before the work ends, ${inWords(tool)} must succeed${since}.`,
    initial: after ? 'settled' : 'owed',
    states: {
      owed: { on: { ...each(namesOf(after), 'owed'), ...each(namesOf(tool).map(doneOf), 'settled') } },
      settled: { tags: MAY_FINISH, on: each(namesOf(after), 'owed') },
    },
  });
}

/**
 * Makes the commonest rules. Each is an ordinary machine.
 *
 * @example
 * agent('support', { rules: [rule.requires(refund, { after: lookUp, key: 'orderId' }), rule.atMost(refund, 3)] });
 */
export const rule = {
  /** `tool` may start only once `after` has succeeded, with the same `key`, and no `resetBy` has started since. */
  requires,
  /** `tool` may not start once `after` has started. */
  never,
  /** `tool` may start only `count` times, or that often for each value of `key`. */
  atMost,
  /** The run is not done until `tool` has succeeded. With `after`: only if that has started, and since it last did. */
  beforeDone,
};
