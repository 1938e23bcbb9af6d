import type { InspectedEvent } from '../../../src/inspect/protocol.js';
import { toTraces } from '../../../src/testing/invariants/recorder.js';
import { callsMadeIn } from '../../../src/testing/replay-run/recorded-run.js';
import { ownEvents } from './actors.js';
import { openingOf } from './opening.js';
import { Code, literal, replySource } from './source.js';
import { type Doubt, Story } from './story.js';

/** The notes that a recording puts where it has cut something. */
const CUT = /… \[\d+ more characters\]|"\[\d+ more\]"|"\[…\]"/;

const DOUBTS: Record<Doubt, string> = {
  redacted: 'The run was recorded with `redact`, so some texts below are not those that the agent saw.',
  cut: 'The recording cut some long values. Search below for "more characters]", "more]" and "[…]".',
  attached: 'Images and files are left out.',
  members: "Each team member's result is replayed, without its turns, tokens and requests. Copy its run to test it.",
  compacted: 'The run was compacted. The test makes no summary, so it spends fewer tokens.',
  expired: 'A request that expired is refused instead.',
  begunElsewhere:
    'The recording lacks the start of the run, so the test begins where it was resumed, with new budgets.',
  retried: 'The run was retried after it had ended. The test stops at its first ending.',
  unfinished: 'The run had not ended. The test cancels it there, and checks no outcome.',
};

/** The source of a test that plays a run again: the run that the loop's actor `sessionId` began. */
export function testOf(all: readonly InspectedEvent[], sessionId: string): string {
  const { loopIds, events, wasRetried } = ownEvents(all, sessionId);
  const story = new Story(loopIds);
  for (const event of events) story.add(event);
  const { outcome, context, doubts } = story;
  if (wasRetried) doubts.add('retried');
  if (!outcome) story.cutShort();

  // Tokens matter to a run only through its budget.
  const isMetered = (context.bounds?.maxTokens ?? context.bounds?.maxCost) !== undefined;
  const replies = story.replies.map((each) => (isMetered ? each : { ...each, usage: undefined }));
  const script = literal(
    replies.map((each) => new Code(replySource(each, '    '))),
    '  ',
  );
  const fields = Object.entries({
    ...openingOf(story.input, story.messages.slice(0, story.opening)),
    results: story.results.list,
    verdicts: hasVerifier(events) || story.verdicts.some((each) => !('ok' in each && each.ok)) ? story.verdicts : [],
    cues: story.cues,
  }).flatMap(([key, value]) => {
    if (value.length === 0) return [];
    const note = key === 'verdicts' ? "    // Delete these to have the agent's own verifier judge the replies.\n" : '';
    return `${note}    ${key}: ${literal(value, '    ')},\n`;
  });
  const { ran, denied } = callsMadeIn(toTraces(events, false)[0] ?? { steps: [] });
  const ending = outcome ? (['status', 'cause', 'text'] as const).filter((key) => outcome[key] !== undefined) : [];
  const assertions = [
    `assert.deepEqual(run.denied, ${literal(denied, '  ')});`,
    `assert.deepEqual(run.ran, ${literal(ran, '  ')});`,
    ...ending.map((key) => `assert.equal(run.outcome.${key}, ${literal(outcome?.[key])});`),
  ];

  const body = `test(${literal(`${context.agent} does as it did in a recorded run`)}, async () => {
  const model = scriptedModel(${script});
  const run = await replayRun(subject, {
    model,
${fields.join('')}  });

${assertions.map((line) => `  ${line}\n`).join('')}  run.assertDone();
});
`;
  if (CUT.test(body)) doubts.add('cut');
  return `// A run, copied from the visualizer. The model is scripted, and stand-ins give the tools' recorded results.
// The agent's schemas, guardrails, rules, approvals, hooks and budgets are the real ones.
${[...doubts].map((doubt) => `// Inexact: ${DOUBTS[doubt]}\n`).join('')}import assert from 'node:assert/strict';
import { test } from 'node:test';
import { replayRun, reply, scriptedModel } from 'loopchart/testing';

// EDIT HERE: import your agent, and add the \`toolkit\`, \`options\` and \`context\` that it ran with, if any.
import { agent } from './agent.js';
const subject = { agent };

${body}`;
}

/** With no verifier, a reply passes all the same. Only a chart that has one can ask for its sign-off. */
function hasVerifier([first]: InspectedEvent[]): boolean {
  return first?.type === '@xstate.actor' && first.definition.includes('"asksForSignOff"');
}
