import type { Cause, Status } from '../domain/outcome.js';
import { ignoreFailure } from '../internal/ignore-failure.js';
import { defined } from '../internal/json.js';
import type { Policy } from '../machines/policy.js';
import type { Usage } from '../transcript/reply.js';

/** One measurement: of a request to the model, of a tool call, or of a run. */
export type Metric = { ms: number } & (
  | { event: 'llm'; model: string; turn: number; isError: boolean; usage: Usage }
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

export function report(onMetric: OnMetric, metric: Metric): void {
  ignoreFailure(() => onMetric(metric));
}

/** Tool and run metrics follow the chart's events, so that calls which never reach a tool are counted too. */
export function metricsObserver(onMetric: OnMetric): NonNullable<Policy['observe']> {
  return (event, { startedAt, model, usage }) => {
    if (event.type === 'toolResult') {
      report(onMetric, { event: 'tool', ms: event.ms, name: event.name, id: event.id, isError: event.isError });
    } else if (event.type === 'outcome') {
      const { runId, status, cause, attempts, turns } = event.outcome;
      const ms = Date.now() - startedAt;
      report(onMetric, defined({ event: 'run', ms, runId, model, status, cause, attempts, turns, usage }));
    }
  };
}
