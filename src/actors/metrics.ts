import type { Cause, Status } from '../domain/outcome.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { copy, defined, isRecord } from '../internal/json.js';
import type { Observer } from '../machines/policy.js';
import { type ModelReply, NO_USAGE, type Usage } from '../transcript/reply.js';
import type { Watcher, Wrapper } from './services.js';

/** One measurement: of a model call, of a tool call, or of a run. Each that a loop gives has a `runId`. */
export type Metric = { ms: number; runId?: string } & (
  | { event: 'llm'; model: string; turn: number; isError: boolean; usage: Usage; purpose?: 'summary' }
  | { event: 'tool'; name: string; id: string; isError: boolean }
  | {
      event: 'run';
      runId: string;
      model: string;
      status: Status;
      cause?: Cause;
      attempts: number;
      turns: number;
      usage: Usage;
    }
);

/** Takes a run's metrics. */
export type OnMetric = (metric: Metric) => unknown;

export function measuring(onMetric: OnMetric): Watcher {
  return { wrapper: measuringModel(onMetric), observer: metricsObserver(onMetric) };
}

function report(onMetric: OnMetric, metric: Metric & { runId: string }): void {
  ignoreFailure(() => onMetric(copy(defined(metric))));
}

/** Times the provider's own work, without the hooks around it. */
function measuringModel(onMetric: OnMetric): Wrapper {
  return {
    async model({ model, turn, purpose }, { signal, run }, proceed) {
      const startedAt = Date.now();
      let reply: ModelReply | undefined;
      let usage = NO_USAGE;
      const finish = (): void => {
        const ms = Date.now() - startedAt;
        report(onMetric, { event: 'llm', runId: run.runId, ms, model, turn, isError: !reply, usage, purpose });
      };
      // A cancelled model call may never settle.
      signal.addEventListener('abort', finish);
      try {
        reply = await proceed();
        usage = reply.usage ?? usage;
        return reply;
      } catch (error) {
        // The costs of a run's calls must add up to the run's.
        if (isRecord(error) && isRecord(error.usage) && error.usage.cost) usage = error.usage as unknown as Usage;
        throw error;
      } finally {
        signal.removeEventListener('abort', finish);
        if (!signal.aborted) finish();
      }
    },
  };
}

/** Tool and run metrics follow the chart's events, so that calls which never reach a tool are counted too. */
function metricsObserver(onMetric: OnMetric): Observer {
  return (event, { runId, startedAt, model: own, answeredBy: model = own, usage, hadEnded }) => {
    if (event.type === 'toolResult') {
      report(onMetric, { event: 'tool', runId, ms: event.ms, name: event.name, id: event.id, isError: event.isError });
    } else if (event.type === 'outcome' && !hadEnded) {
      const { status, cause, attempts, turns } = event.outcome;
      const ms = Date.now() - startedAt;
      report(onMetric, { event: 'run', ms, runId, model, status, cause, attempts, turns, usage });
    }
  };
}
