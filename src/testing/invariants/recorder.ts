import type { InspectionEvent } from 'xstate';
import { MIN_TEXT_CHARS } from '../../inspect/compact.js';
import type { InspectedEvent } from '../../inspect/protocol.js';
import { readRecording } from '../../inspect/recording.js';
import { translator } from '../../inspect/translate.js';
import { defined, isRecord, tryParse } from '../../internal/json.js';
import { isLoop } from '../../machines/is-loop.js';
import { ActorTrace } from './actor-trace.js';
import { type Child, stepsOfError, stepsOfStart } from './child-steps.js';
import type { Trace } from './trace.js';
import { uncut } from './uncut.js';

/** Collects the traces of the runs that it inspects. */
export interface TraceRecorder {
  /** For the `inspect` option of a loop or of `createActor`. */
  inspect: (event: InspectionEvent) => void;
  /** One trace for each run so far, in order of starting. */
  traces: () => Trace[];
}

/**
 * Records runs as traces. A resumed run goes on in the trace of its `runId`.
 *
 * @example
 * const { inspect, traces } = traceRecorder();
 * await deployer.loop({ ...options, inspect }, toolkit).run('Ship it.');
 * assertInvariants(traces());
 */
export function traceRecorder(): TraceRecorder {
  const events: InspectedEvent[] = [];
  let source: InspectionEvent;
  const translate = translator((event, actor) => events.push(uncut(event, actor, source)), { maxTextChars: Infinity });
  return {
    inspect(event) {
      source = event;
      translate(event);
    },
    traces: () => toTraces(events, true),
  };
}

/**
 * The traces of the runs in a recording, such as `recordTo` writes.
 *
 * @example
 * assertInvariants(readTraces(await readFile('run.jsonl', 'utf8')));
 */
export function readTraces(recording: string): Trace[] {
  if (typeof recording !== 'string') {
    throw new TypeError("readTraces takes the text of a recording; read its file with the encoding 'utf8'.");
  }
  return toTraces(readRecording(recording).events, false);
}

export function toTraces(events: readonly InspectedEvent[], isWhole: boolean): Trace[] {
  const traces: Trace[] = [];
  for (const { run, isResumed, steps, messages } of toActorTraces(events, isWhole)) {
    if (!run) continue;
    const earlier = isResumed ? traces.findLast(({ runId }) => runId === run.runId) : undefined;
    if (earlier) Object.assign(earlier, { steps: [...earlier.steps, ...steps], messages });
    else traces.push({ ...run, steps, messages });
  }
  return traces.map(withShortIds);
}

/** Some servers make very long call ids, which an inspection cuts to different lengths in different events. */
function withShortIds({ steps, messages, ...run }: Trace): Trace {
  const short = (id: string): string => id.slice(0, MIN_TEXT_CHARS);
  // A sign-off is known by having its request's id, which holds the run's and may be as long.
  const shorten = <T>(item: T): T =>
    isRecord(item) && typeof item.id === 'string' && item.id !== item.requestId
      ? { ...item, id: short(item.id) }
      : item;
  return {
    ...run,
    steps: steps.map((step) => (step.type === 'resume' ? { ...step, open: step.open.map(short) } : shorten(step))),
    messages: messages.map(({ tool_calls: calls, tool_call_id: id, ...message }) =>
      defined({ ...message, tool_calls: calls?.map(shorten), tool_call_id: id && short(id) }),
    ),
  };
}

function toActorTraces(events: readonly InspectedEvent[], isWhole: boolean): Iterable<ActorTrace> {
  const loops = new Map<string, ActorTrace>();
  const children = new Map<string | undefined, Child & { loop: ActorTrace }>();
  for (const inspected of events) {
    const { sessionId } = inspected;
    const loop = loops.get(sessionId);
    if (inspected.type === '@xstate.actor') {
      const { name, definition, parentId = '', snapshot } = inspected;
      const parent = loops.get(parentId);
      if (parent) children.set(sessionId, { name, input: snapshot.input, loop: parent });
      const chart = parent || loop ? undefined : tryParse(definition);
      if (isLoop(chart)) loops.set(sessionId, new ActorTrace(chart, snapshot.input, isWhole));
    } else if (inspected.type === '@xstate.snapshot') {
      loop?.onSnapshot(inspected.snapshot);
    } else if (inspected.emitted) {
      loop?.onEmitted(inspected.event);
    } else {
      const { event, sourceId } = inspected;
      const [receiver, sender] = [children.get(sessionId), children.get(sourceId)];
      loop?.onReceived(event);
      // A child that is stopped in the step that made it never gets `xstate.init`.
      if (receiver && event.type === 'xstate.init') receiver.loop.add(stepsOfStart(receiver));
      if (sender && event.type.startsWith('xstate.done.')) loop?.onOutput(sender, event.output);
      if (sender && event.type.startsWith('xstate.error.')) loop?.add(stepsOfError(sender, event.error));
    }
  }
  return loops.values();
}
