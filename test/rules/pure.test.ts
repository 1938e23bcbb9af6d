import { describe, expect, it } from 'vitest';
import { and, assign, createMachine, raise, setup, spawnChild } from 'xstate';
import { startOf } from '../../src/rules/events.js';
import { rule } from '../../src/rules/helpers.js';
import { allows, denialOf, mayFinish, phaseOf } from '../../src/rules/judge.js';
import { mayOverlap } from '../../src/rules/overlap.js';
import { checkTools, toRules } from '../../src/rules/rule.js';
import { nameOfState } from '../../src/rules/state.js';
import { step } from '../../src/rules/step.js';
import { release } from './machines.js';

const checked = (machine) => toRules([machine])[0];

/** `edit`, `edit:a` with the id "a", or `edit.done:a`. */
function event(text) {
  const [type, id] = text.split(':');
  return { type, args: id ? { id } : {}, output: '' };
}

function after(machine, ...events) {
  const made = checked(machine);
  // A state must survive a trip through JSON at every step.
  const state = events.reduce(
    (from, text) => JSON.parse(JSON.stringify(step(made, from, event(text)).state)),
    made.initial.state,
  );
  const call = (text) => ({ name: event(text).type, args: event(text).args });
  return {
    name: nameOfState(state),
    mayFinish: mayFinish(made, state),
    phase: phaseOf(made, state),
    allows: (text) => allows(made, state, event(text)),
    denial: (text, tools) => denialOf(made, state, startOf(call(text)), tools),
    overlaps: (first, ...others) => mayOverlap(made, state, call(first), others.map(call)),
  };
}

describe('a machine as a rule', () => {
  it('governs only the tools whose start it names', () => {
    expect(['edit', 'test', 'deploy', 'read'].map(after(release).allows)).toEqual([true, true, false, true]);
    expect(after(release, 'test.done').allows('deploy')).toBe(true);
    expect(after(release, 'test.done', 'edit').allows('deploy')).toBe(false);
  });

  it('tells the model the rule, its state, what is allowed and the way on', () => {
    expect(after(release).denial('deploy', ['edit', 'test', 'deploy'])).toBe(
      'The rule "release" does not allow deploy in its state "untested". ' +
        'In that state it allows edit. It restricts only deploy and edit. It moves on when test succeeds.',
    );
  });

  it.each([
    [['pay'], 'In that state it allows no other tool.'],
    [['pay', 'look'], 'It restricts only pay.'],
    [['pay', 'gift', 'note'], 'In that state it allows note, and may allow some calls of gift.'],
    [['pay', 'gift', 'look'], 'In that state it may allow some calls of gift. It restricts only gift and pay.'],
  ])('never offers the tool that it has just denied, among %j', (tools, allowance) => {
    const guarded = { guard: () => false, target: 'open' };
    const machine = createMachine({
      id: 'r',
      initial: 'open',
      states: { open: { on: { pay: guarded, gift: guarded, note: 'open' } } },
    });
    expect(after(machine).denial('pay', tools)).toBe(
      `The rule "r" does not allow this call of pay in its state "open". ${allowance}`,
    );
  });

  it('gives the description of the transition that stood in the way, and of no other', () => {
    const reasonFor = (...pay) =>
      after(createMachine({ initial: 'a', states: { a: { on: { pay } } } }))
        .denial('pay', [])
        .match(/"a"\. (.*)In that state/)[1];
    const small = { guard: () => false, target: 'a', description: 'Pay at most 5.' };
    const frozen = (isFrozen) => ({ guard: () => isFrozen, description: 'It is frozen.' });
    expect(reasonFor(small)).toBe('Pay at most 5. ');
    expect(reasonFor(frozen(false), small)).toBe('Pay at most 5. ');
    expect(reasonFor(frozen(true), small)).toBe('It is frozen. ');
    expect(reasonFor({ guard: () => true }, small)).toBe('');
  });

  it('governs a tool that it only ever forbids, or names by a wildcard', () => {
    expect(after(createMachine({ on: { edit: {} } })).allows('edit')).toBe(false);
    const machine = createMachine({ initial: 'a', states: { a: {}, b: { on: { 'test.*': 'a' } } } });
    expect(['test', 'tests'].map(after(machine).allows)).toEqual([false, true]);
  });

  it('denies in a final state even what its root names', () => {
    const machine = createMachine({
      on: { edit: '.a' },
      initial: 'a',
      states: { a: { on: { ship: 'z' } }, z: { type: 'final' } },
    });
    expect(after(machine).mayFinish).toBe(false);
    expect(after(machine, 'ship', 'edit')).toMatchObject({ name: 'z', mayFinish: true });
    expect(after(machine, 'ship').allows('edit')).toBe(false);
  });

  it('does not take a nested final state for a gate on done', () => {
    const inner = { initial: 'x', states: { x: { on: { go: 'y' } }, y: { type: 'final' } }, onDone: 'b' } as const;
    const machine = createMachine({ initial: 'a', states: { a: inner, b: {} } });
    expect(after(machine).mayFinish).toBe(true);
    expect(after(machine, 'go').name).toBe('b');
    checkTools(checked(machine), ['go']);
  });

  it('follows parallel states, history states and raised events', () => {
    const machine = createMachine({
      type: 'parallel',
      states: {
        work: {
          initial: 'on',
          states: {
            on: {
              initial: 'one',
              on: { halt: 'off' },
              states: { one: { on: { next: 'two' } }, two: {}, last: { type: 'history' } },
            },
            off: { entry: raise({ type: 'noted' }), on: { go: 'on.last' } },
          },
        },
        log: { initial: 'clean', states: { clean: { on: { noted: 'marked' } }, marked: {} } },
      },
    });
    expect(after(machine, 'next', 'halt', 'go').name).toBe('work.on.two, log.marked');
    checkTools(checked(machine), ['next', 'halt', 'go']);
  });

  it('denies a call on which it throws, and everything once it has lost track', () => {
    const fail = () => {
      throw new Error('oops');
    };
    const machine = createMachine({
      id: 'r',
      tags: 'mayFinish',
      on: { a: { actions: assign(fail) }, b: { actions: 'none' }, 'b.done': { guard: fail } },
    });
    expect(after(machine).denial('a', [])).toBe('The rule "r" threw in its only state: oops');
    expect(after(machine, 'a').allows('b')).toBe(true);
    expect(after(machine, 'b.done').denial('b', [])).toMatch(/does not allow .*b, because it threw on b.done: .*oops/s);
    expect(after(machine, 'b.done').mayFinish).toBe(false);
    expect(after(machine, 'b.done').allows('c')).toBe(true);
  });

  it('keeps a context that is changed in place from other runs', () => {
    const made = checked(
      createMachine({
        context: { seen: [] },
        on: { a: { actions: assign(({ context }) => (context.seen.push(1) ? context : context)) } },
      }),
    );
    step(made, made.initial.state, event('a'));
    expect(step(made, made.initial.state, event('a')).state.context).toEqual({ seen: [1] });
  });

  it('narrows the tools of nested phases, and takes the innermost model', () => {
    const machine = createMachine({
      meta: { tools: ['a', 'b'], model: 'big' },
      initial: 'x',
      states: { x: { meta: { tools: ['b', 'c'], model: 'small' } } },
    });
    expect(after(machine).phase).toEqual({ tools: ['b'], model: 'small' });
    expect(['a', 'b', 'c'].map(after(machine).allows)).toEqual([false, true, false]);
  });

  it('enters a phase again only if it has left it', () => {
    const made = checked(
      createMachine({
        id: 'r',
        initial: 'x',
        states: {
          x: { meta: { instructions: 'Go.' }, on: { stay: 'x', again: { target: 'x', reenter: true }, bounce: 'y' } },
          y: { meta: { instructions: 'Passed by.' }, always: 'x' },
        },
      }),
    );
    expect(made.initial.entered).toEqual(['r.x']);
    const entered = (type) => step(made, made.initial.state, event(type)).entered;
    expect(['stay', 'again', 'bounce'].map(entered)).toEqual([[], ['r.x'], ['r.x']]);
  });
});

describe('a rule that cannot be honoured', () => {
  it.each([
    [{ invoke: { src: 'x' } }, 'The rule "r", in its state "s", has `invoke`.'],
    [{ after: { 5: 's' } }, 'has `after`'],
    [{ entry: raise({ type: 'a' }, { delay: 5 }) }, 'has a delayed event'],
    [{ on: { a: { actions: spawnChild('x') } } }, 'has an action on an actor'],
    [{ on: { a: { guard: and(['isSmall']), target: 's' } } }, 'uses the guard "isSmall", which it lacks'],
    [{ meta: { tools: 'a' } }, 'has meta.tools, which must be a list'],
    [{ entry: assign({ seen: () => new Set() }) }, 'cannot start: its context holds a Set, but must be plain JSON.'],
    [{ on: { 'b.done': 's' } }, 'The rule "r" names the tool "b", which the agent lacks. Its tools are: a.'],
    [{ meta: { tools: ['b'] } }, 'names the tool "b"'],
    [{ on: { 'a.passed': 's' } }, 'waits for the event "a.passed", which is never sent'],
    [{ on: { 'loop.answered': 's' } }, 'waits for the event "loop.answered"'],
  ])('is refused by name: %#', (s, message) => {
    const machine = setup({}).createMachine({ id: 'r', initial: 's', states: { s } } as never);
    expect(() => checkTools(checked(machine), ['a'])).toThrow(message);
  });

  it('is told from the others, even with no id or the same id', () => {
    const names = toRules([release, createMachine({}), release]).map(({ name }) => name);
    expect(names).toEqual(['release', 'rule 2', 'release 3']);
  });
});

describe('the helpers', () => {
  it('requires: a success, and no reset since', () => {
    const machine = rule.requires('ship', { after: ['test', 'check'], resetBy: 'edit' });
    const may = (...events) => after(machine, ...events).allows('ship');
    expect([may(), may('test'), may('test.error'), may('check.done'), may('test.done', 'edit')]).toEqual([
      false,
      false,
      false,
      true,
      false,
    ]);
    expect(after(machine).allows('edit')).toBe(true);
  });

  it('requires: the same key, which a reset takes back alone or with all others', () => {
    const machine = rule.requires('pay', { after: 'find', key: 'id', resetBy: ['pay', 'wipe'] });
    const may = (...events) => ['pay:a', 'pay:b', 'pay'].map(after(machine, ...events).allows);
    expect(may('find.done:a', 'find.done')).toEqual([true, false, false]);
    expect(may('find.done:a', 'find.done:b', 'pay:a')).toEqual([false, true, false]);
    expect(may('find.done:a', 'find.done:b', 'wipe')).toEqual([false, false, false]);
    expect(after(machine, 'find.done:a').denial('pay:b', ['pay', 'wipe'])).toContain(
      'does not allow this call of pay in its state "unlocked". Call pay only once find has succeeded with the same id',
    );
  });

  it('never: from the start of the other call, whatever its result', () => {
    const machine = rule.never('send', { after: 'fetch' });
    expect(['send', 'fetch'].map(after(machine).allows)).toEqual([true, true]);
    expect(['send', 'fetch'].map(after(machine, 'fetch').allows)).toEqual([false, true]);
  });

  it('atMost: counts starts, in all or for each key', () => {
    expect(after(rule.atMost('a', 0)).allows('a')).toBe(false);
    expect(after(rule.atMost(['a', 'b'], 2), 'a').allows('b')).toBe(true);
    expect(after(rule.atMost(['a', 'b'], 2), 'a', 'b').name).toBe('spent');
    const keyed = after(rule.atMost('a', 1, { key: 'id' }), 'a:__proto__', 'a');
    expect(['a:__proto__', 'a:constructor', 'a'].map(keyed.allows)).toEqual([false, true, false]);
  });

  it('beforeDone: always, or since the last start of another tool', () => {
    expect(after(rule.beforeDone('test')).mayFinish).toBe(false);
    const may = (...events) => after(rule.beforeDone('test', { after: 'edit' }), ...events).mayFinish;
    expect([may(), may('edit'), may('edit', 'test.done'), may('test.done', 'edit')]).toEqual([
      true,
      false,
      true,
      false,
    ]);
  });

  it('refuse what they cannot mean', () => {
    expect(() => rule.requires('a', {} as never)).toThrow('rule.requires: options.after must be a tool');
    expect(() => rule.never([], { after: 'a' })).toThrow('rule.never: tool must be');
    expect(() => rule.atMost('a', 1.5)).toThrow('rule.atMost: count must be an integer');
    const tool = { name: 'a', inputSchema: { properties: { id: {} } } };
    expect(() => rule.atMost(tool, 1, { key: 'di' })).toThrow('key is "di", which is no argument of a. It has: id.');
  });
});

describe('calls may overlap', () => {
  it('if the rule names only one of them', () => {
    expect(after(release).overlaps('deploy', 'read')).toBe(true);
    expect(after(release).overlaps('read', 'edit', 'test')).toBe(true);
  });

  it('if every order gives the same', () => {
    const keyed = rule.requires('pay', { after: 'find', key: 'id' });
    expect(after(keyed).overlaps('find:a', 'find:b', 'find:c')).toBe(true);
    expect(after(keyed, 'find.done:a').overlaps('pay:a', 'find:b')).toBe(true);
    expect(after(rule.atMost('a', 2)).overlaps('a', 'a')).toBe(true);
  });

  it('but not if one decides whether another is allowed, or the last one wins', () => {
    expect(after(rule.atMost('a', 2)).overlaps('a', 'a', 'a')).toBe(false);
    expect(after(rule.never('send', { after: 'fetch' })).overlaps('fetch', 'send')).toBe(false);
    expect(after(release).overlaps('test', 'edit')).toBe(false);
  });

  it('nor if the rule reads an output, or arguments that may still change', () => {
    const guard = ({ event }) => event.output === 'ok';
    const reader = createMachine({ initial: 'x', states: { x: { on: { 'a.done': { guard, target: 'y' } } }, y: {} } });
    expect(after(reader).overlaps('a', 'a')).toBe(false);
    const overlaps = (made) => mayOverlap(made, made.initial.state, { name: 'a' }, [{ name: 'a' }]);
    expect(toRules([rule.atMost('a', 5), rule.atMost('a', 5, { key: 'id' })]).map(overlaps)).toEqual([true, false]);
  });
});
