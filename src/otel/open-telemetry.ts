import {
  type Attributes,
  type Context,
  context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import type { Step, Watcher, Wrapper } from '../actors/services.js';
import { aBoolean, expecting, shape } from '../internal/check.js';
import { toFault } from '../internal/fault.js';
import { isRecord } from '../internal/json.js';
import { Opaque } from '../internal/opaque.js';
import { scrub, scrubFault } from '../internal/secrets.js';
import type { Observer } from '../machines/policy.js';
import { type RunScope, scopeOf } from '../machines/scope.js';
import type { Telemetry } from '../runtime/options.js';
import type { ModelReply } from '../transcript/reply.js';
import { attributesOf, providerAttributes, usageAttributes } from './attributes.js';
import { inputMessages, outputMessages } from './content.js';

/** What `openTelemetry` takes. */
export interface OpenTelemetryOptions {
  /** By default, the global provider's tracer named `loopchart`. */
  tracer?: Tracer;
  /** Whether spans hold prompts, replies, arguments, results and reasons. They do not by default. */
  content?: boolean;
}

/** The span of a run that is at work, and those of its calls by call key, for members to go under. */
interface Traced {
  span: Span;
  inside: Context;
  calls: Map<string, Context>;
}

const someOptions = shape({
  tracer: expecting('a tracer', (value) => isRecord(value) && typeof value.startSpan === 'function'),
  content: aBoolean,
});

/**
 * Traces runs, by OpenTelemetry's conventions for generative AI.
 *
 * @example
 * await support.run(prompt, { model, telemetry: openTelemetry() });
 */
export function openTelemetry(options: OpenTelemetryOptions = {}): Telemetry {
  someOptions(options, 'openTelemetry: options');
  const { tracer = trace.getTracer('loopchart'), content = false } = options;
  const runs = new WeakMap<RunScope, Traced>();
  const ifContent = (attributes: () => Attributes): Attributes => (content ? attributes() : {});

  /** Does work in a span of its own, which is the active one meanwhile. */
  async function within<T>(
    { scope, signal, secrets }: Step,
    { name, kind, attributes, callKey }: { name: string; kind?: SpanKind; attributes: Attributes; callKey?: string },
    proceed: () => Promise<T>,
    describe: (result: T) => Attributes,
  ): Promise<T> {
    // A Temporal activity has no run's span, and goes under its own.
    const run = runs.get(scope);
    const outer = run?.inside ?? context.active();
    const span = tracer.startSpan(name, { kind, attributes: scrub(attributes, secrets) }, outer);
    const inside = trace.setSpan(outer, span);
    const end = (more: Attributes, message?: string): void => {
      signal.removeEventListener('abort', onAbort);
      if (callKey) run?.calls.delete(callKey);
      finish(span, scrub(more, secrets), message);
    };
    // Work that is cancelled may never settle.
    const onAbort = (): void => end({ 'error.type': 'cancelled' });
    signal.addEventListener('abort', onAbort);
    if (callKey) run?.calls.set(callKey, inside);
    try {
      const result = await context.with(inside, proceed);
      end(describe(result));
      return result;
    } catch (error) {
      const { code, status, name: type, message } = scrubFault(toFault(error), secrets);
      // A server's message may quote the prompt.
      end({ 'error.type': code ?? status?.toString() ?? type }, content ? message : undefined);
      throw error;
    }
  }

  const wrapper: Wrapper = {
    model({ model, messages, stream, fallback }, step, proceed) {
      const attributes = {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.model': model,
        'gen_ai.request.stream': stream,
        'gen_ai.conversation.id': step.run.threadId,
        ...providerAttributes((step.services.fallbacks?.[fallback ?? -1] ?? step.services.provider).name),
        ...ifContent(() => ({ 'gen_ai.input.messages': inputMessages(messages) })),
      };
      return within(step, { name: `chat ${model}`, kind: SpanKind.CLIENT, attributes }, proceed, (reply) => ({
        'gen_ai.response.finish_reasons': [finishReasonOf(reply)],
        ...(reply.usage && usageAttributes(reply.usage)),
        ...ifContent(() => ({ 'gen_ai.output.messages': outputMessages(reply.message, finishReasonOf(reply)) })),
      }));
    },
    tool({ name, id, args, callKey }, step, proceed) {
      const attributes = {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': name,
        'gen_ai.tool.type': 'function',
        'gen_ai.tool.call.id': id,
        ...ifContent(() => ({ 'gen_ai.tool.call.arguments': JSON.stringify(args) })),
      };
      return within(step, { name: `execute_tool ${name}`, attributes, callKey }, proceed, (result) => {
        if (!('output' in result)) return { 'loopchart.suspended': true };
        // afterTool may be there to redact the result, and has not seen it yet.
        const isShown = content && !step.services.hooks.afterTool;
        return {
          ...(result.isError && { 'error.type': 'tool_error' }),
          ...(isShown && { 'gen_ai.tool.call.result': result.output }),
        };
      });
    },
    verifier: (_, step, proceed) =>
      within(step, { name: 'verify', attributes: {} }, proceed, ({ ok }) => ({ 'loopchart.ok': ok })),
  };

  const observer: Observer = (event, loop) => {
    const scope = scopeOf(loop);
    const { runId, agent, model, hadEnded } = loop;
    const run = runs.get(scope);
    if (event.type === 'working' && !run && !hadEnded) {
      const lead = scope.leads?.[0]?.getSnapshot().context;
      const outer = (lead && runs.get(scopeOf(lead))?.calls.get(runId)) ?? context.active();
      const attributes = {
        'gen_ai.operation.name': 'invoke_agent',
        'gen_ai.agent.name': agent,
        'gen_ai.request.model': model,
        'gen_ai.conversation.id': scope.threadId,
        'loopchart.run_id': runId,
        ...providerAttributes(scope.services?.provider.name ?? ''),
      };
      const span = tracer.startSpan(`invoke_agent ${agent}`, { attributes }, outer);
      runs.set(scope, { span, inside: trace.setSpan(outer, span), calls: new Map() });
    } else if (run && event.type === 'outcome') {
      runs.delete(scope);
      const { status, cause, stoppedBy, attempts } = event.outcome;
      const attributes = {
        ...attributesOf({ status, cause, attempts, turns: loop.turns, ...(content && { stoppedBy }) }),
        ...usageAttributes(loop.usage),
        ...((status === 'error' || status === 'incomplete') && { 'error.type': cause }),
      };
      finish(run.span, attributes, content ? stoppedBy : undefined);
    } else if (run && RECORDED.has(event.type)) {
      const { type, reason, ...facts } = event as Record<string, unknown>;
      const sizes = event.type === 'compaction' && {
        tokensBefore: event.tokens.before,
        tokensAfter: event.tokens.after,
      };
      run.span.addEvent(`loopchart.${event.type}`, attributesOf({ ...facts, ...sizes, ...(content && { reason }) }));
    }
  };

  return new Opaque<Watcher>({ wrapper, observer });
}

const RECORDED = new Set(['denial', 'verdict', 'retry', 'fallback', 'compaction', 'steered']);

function finishReasonOf({ finishReason = 'stop', message }: ModelReply): string {
  if (finishReason === 'contentFilter') return 'content_filter';
  return finishReason === 'stop' && message.tool_calls ? 'tool_call' : finishReason;
}

function finish(span: Span, attributes: Attributes, message?: string): void {
  if (!span.isRecording()) return;
  span.setAttributes(attributes);
  if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR, message });
  span.end();
}
