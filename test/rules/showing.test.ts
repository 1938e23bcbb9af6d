import { createInspector } from '@statelyai/inspect';
import { createLoopMachine, rule, toMermaid } from 'loopchart';
import { connectInspector } from 'loopchart/inspect';
import { describe, expect, it } from 'vitest';
import { assign, createMachine } from 'xstate';
import { startRelay } from '../inspect/receiver.js';
import { release } from './machines.js';
import { calls, done, world } from './world.js';

async function inspected(target, script, rules) {
  const { inspect, close } = connectInspector(target);
  const { worker, options } = await world(script, { rules });
  await worker.run('go', { ...options, inspect });
  await close();
}

function expectReleaseChart(events) {
  const actor = events.find(({ type, name }) => type === '@xstate.actor' && name === 'release');
  expect(actor.parentId).toBe(events[0].sessionId);
  expect(JSON.parse(actor.definition).states).toEqual(release.config.states);
  const steps = events.filter(({ type, sessionId }) => type === '@xstate.snapshot' && sessionId === actor.sessionId);
  expect(steps.map(({ event, snapshot }) => `${event.type} ${snapshot.value} ${snapshot.status}`)).toEqual([
    'xstate.init untested active',
    'test.done tested active',
    'deploy.done live active',
    'xstate.stop live stopped',
  ]);
}

describe('an inspector', () => {
  it('gets each rule as a chart of its own, over a socket', async () => {
    const { url, events } = await startRelay();
    await inspected({ url }, [calls('test', 'deploy'), done], [release]);
    expectReleaseChart(events);
  });

  it("gets it through Stately's own inspector too", async () => {
    const events = [];
    await inspected(
      { to: createInspector({ send: (event) => events.push(event) }) },
      [calls('test', 'deploy'), done],
      [release],
    );
    expectReleaseChart(events);
  });

  it("gets a rule's context only through `redact`", async () => {
    const keeper = createMachine({ on: { pay: { actions: assign(({ event }) => ({ status: event.args.id })) } } });
    const { url, events } = await startRelay();
    const redact = (text) => text.replaceAll('4111', '****');
    await inspected(
      { url, redact },
      [calls('pay:4111', 'pay:b'), done],
      [keeper, rule.atMost('pay', 1, { key: 'id' })],
    );
    const shown = JSON.stringify(events.map(({ event, snapshot }) => [event, snapshot]));
    expect(shown).toContain('"status":"****"');
    expect(shown).not.toContain('4111');
  });
});

describe('toMermaid', () => {
  it('shows what a rule forbids, where it may finish, and its phases', () => {
    expect(toMermaid(rule.never('send', { after: 'fetch' }))).toContain('s2 : ⊘ send');
    const phased = createMachine({
      initial: 'plan',
      states: { plan: { tags: 'mayFinish', meta: { instructions: 'Plan.', tools: ['read'], model: 'large' } } },
    });
    expect(toMermaid(phased).match(/(?<=s1 : ).*/g)).toEqual([
      'gives instructions',
      'tools [read]',
      'model large',
      'may finish',
    ]);
  });

  it("draws a loop's rules as guards of vetting, and beside it", async () => {
    const { worker, options, toolkit } = await world([], { rules: [release, rule.atMost('deploy', 1)] });
    const diagram = toMermaid(createLoopMachine(worker, options, toolkit).provide({}));
    expect(diagram).toMatch(/isDeniedByRule release.*isDeniedByRule at most 1 deploy.*needsApproval/s);
    expect(diagram).toMatch(
      /state "rule release" as r0 {.*r0s1 --> r0s2 : test.done.*"rule at most 1 deploy".*"spent"/s,
    );
  });
});
