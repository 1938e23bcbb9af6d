import { SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { agent, createToolkit } from 'loopchart';
import { openTelemetry } from 'loopchart/otel';
import { reply, scriptedModel } from 'loopchart/testing';
import { afterAll, beforeEach, expect, it } from 'vitest';
import { callAdd, callEach, fails, never, play, setUp, tool } from '../support/loop.js';

const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();
beforeEach(() => exporter.reset());
afterAll(() => trace.disable());

const spans = () => exporter.getFinishedSpans();
const named = (name) => spans().find((span) => span.name === name);
const everything = () =>
  JSON.stringify(spans().map(({ name, attributes, events, status }) => [name, attributes, events, status]));
function pathOf(span) {
  const parent = spans().find((each) => each.spanContext().spanId === span.parentSpanContext?.spanId);
  return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
}

it("nests a member under its lead's call, and a tool's own span under the tool", async () => {
  const tracer = trace.getTracer('app');
  const toolkit = await createToolkit({ extraTools: [tool('find', async () => tracer.startSpan('SELECT').end())] });
  const { options } = scriptedModel([
    reply.call('task', { agent: 'm', prompt: 'p' }),
    callEach('find'),
    reply.text('a'),
    reply.text('b'),
  ]);
  await tracer.startActiveSpan('POST', async (span) => {
    await agent('lead', { team: [agent('m')] }).run('go', { ...options, toolkit, telemetry: openTelemetry() });
    span.end();
  });
  const lead = 'POST > invoke_agent lead';
  const member = `${lead} > execute_tool task > invoke_agent m`;
  expect(spans().map(pathOf)).toEqual([
    `${lead} > chat scripted`,
    `${member} > chat scripted`,
    `${member} > execute_tool find > SELECT`,
    `${member} > execute_tool find`,
    `${member} > chat scripted`,
    member,
    `${lead} > execute_tool task`,
    `${lead} > chat scripted`,
    lead,
    'POST',
  ]);
});

const eventful = (content) => {
  const usage = { promptTokens: 7, completionTokens: 2 };
  const script = [
    reply.httpError(503, 'busy'),
    callAdd(1, 2),
    reply.call('leak', { about: 'private' }, { usage }),
    reply.text('private'),
  ];
  const spec = {
    soul: 'private',
    guardrails: [
      function noAdding({ name }) {
        return name === 'add' ? 'private' : 'allow';
      },
    ],
    completion: { verify: fails, maxAttempts: 1 },
  };
  const apiKey = 'sk-live-0123456789';
  return play(script, {
    spec,
    tools: [tool('leak', () => `private ${apiKey}`)],
    options: { apiKey, telemetry: openTelemetry({ content }) },
  });
};

it('records usage, denials, verdicts and the cause of a stop, and no content', async () => {
  const { outcome } = await eventful(false);
  const run = named('invoke_agent worker');
  expect(run.attributes).toMatchObject({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'worker',
    'loopchart.run_id': outcome.runId,
    'loopchart.status': 'incomplete',
    'loopchart.cause': 'completion',
    'gen_ai.usage.input_tokens': outcome.result.usage.promptTokens,
  });
  expect([run.status.code, run.events]).toMatchObject([
    SpanStatusCode.ERROR,
    [
      { name: 'loopchart.retry' },
      { name: 'loopchart.denial', attributes: { 'loopchart.guardrail': 'noAdding', 'loopchart.name': 'add' } },
      { name: 'loopchart.verdict', attributes: { 'loopchart.ok': false, 'loopchart.attempt': 1 } },
    ],
  ]);
  expect(
    spans()
      .filter(({ name }) => name === 'chat scripted')
      .map(({ attributes }) => attributes),
  ).toMatchObject([
    { 'error.type': expect.any(String), 'gen_ai.provider.name': 'openai' },
    {},
    {
      'gen_ai.usage.input_tokens': 7,
      'gen_ai.usage.output_tokens': 2,
      'gen_ai.response.finish_reasons': ['tool_call'],
    },
    { 'gen_ai.response.finish_reasons': ['stop'] },
  ]);
  expect(everything()).not.toMatch(/private|tests are red|sk-live/);
});

it('records content when asked, and still no key', async () => {
  await eventful(true);
  expect(named('execute_tool leak').attributes).toMatchObject({
    'gen_ai.tool.call.arguments': '{"about":"private"}',
    'gen_ai.tool.call.result': 'private [redacted:credential]',
  });
  expect(
    JSON.parse(spans().findLast(({ name }) => name === 'chat scripted').attributes['gen_ai.input.messages']).at(-2),
  ).toEqual({
    role: 'assistant',
    parts: [{ type: 'tool_call', id: expect.any(String), name: 'leak', arguments: { about: 'private' } }],
  });
  expect([everything().includes('tests are red'), everything().includes('sk-live')]).toEqual([true, false]);
});

it('ends a span at a pause, and those of work that ignores a cancel', async () => {
  const stop = new AbortController();
  const tools = [tool('hang', () => never(setImmediate(() => stop.abort())), { needsApproval: true })];
  const { loop, outcome } = await play([callEach('hang')], { tools, options: { telemetry: openTelemetry() } });
  await loop.resume(outcome.checkpoint, { answers: [{ id: outcome.requests[0].id, ok: true }], signal: stop.signal });
  const runs = spans().filter(({ name }) => name === 'invoke_agent worker');
  expect(runs.map(({ attributes }) => [attributes['loopchart.run_id'], attributes['loopchart.cause']])).toEqual([
    [outcome.runId, 'awaitingAnswer'],
    [outcome.runId, 'cancelled'],
  ]);
  expect(named('execute_tool hang').attributes['error.type']).toBe('cancelled');
});

it('names the run in every metric', async () => {
  const metrics = [];
  const { loop } = await setUp([callAdd(), reply.text('a')], {
    options: { onMetric: (metric) => metrics.push(metric) },
  });
  await loop.run('go', { runId: 'r' });
  expect(metrics.map(({ event, runId }) => `${event} ${runId}`)).toEqual(['llm r', 'tool r', 'llm r', 'run r']);
});

it('refuses what is no telemetry', async () => {
  expect(() => openTelemetry({ tracer: {} })).toThrow(/tracer must be a tracer/);
  await expect(play([], { options: { telemetry: openTelemetry } })).rejects.toThrow(/what openTelemetry\(\) gives/);
});
