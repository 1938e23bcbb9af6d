import assert from 'node:assert/strict';
import { InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { agent } from 'loopchart';
import { openTelemetry } from 'loopchart/otel';
import { reply, scriptedModel } from 'loopchart/testing';

const { options } = scriptedModel([reply.text('Hello.')]);
const exporter = new InMemorySpanExporter();

// #region trace
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

await agent('greeter').run('Greet me.', { ...options, telemetry: openTelemetry() });
// #endregion

assert.deepEqual(
  exporter.getFinishedSpans().map(({ name }) => name),
  ['chat scripted', 'invoke_agent greeter'],
);
