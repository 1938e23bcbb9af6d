import { CHARS_PER_TOKEN, sizeOfAll, sizeOfTools } from '../../transcript/size.js';
import { viewOf } from '../../transcript/view.js';
import type { LoopContext } from '../context.js';
import { modelIn } from '../model/context.js';
import { toolsOfPhase } from '../rules/context.js';
import { policyIn } from '../scope.js';
import type { Gauge } from './context.js';
import type { Overflow } from './overflow.js';

/** A short model call is mostly its template, so it says little of what further text costs. */
const PRIOR_TOKENS = 1000;
/** A refusal that names no size says only that the window is smaller than what was sent. */
const BELOW_REFUSED = 0.9;

/** What is known of the model that is next asked. */
export function gaugeOf(context: LoopContext): Gauge {
  const model = modelIn(context);
  return context.gauges?.find((gauge) => gauge.model === model) ?? { model };
}

export function withGauge({ gauges = [] }: LoopContext, gauge: Gauge): Pick<LoopContext, 'gauges'> {
  return { gauges: [...gauges.filter(({ model }) => model !== gauge.model), gauge] };
}

/** The smaller of the window that was given and the one that was learnt. It is infinite while neither is known. */
export function windowOf(context: LoopContext): number {
  return Math.min(policyIn(context).compaction?.windowTokens ?? Infinity, gaugeOf(context).windowTokens ?? Infinity);
}

export function summaryWindowOf(context: LoopContext): number {
  return windowOf(context) * (gaugeOf(context).summaryShare ?? 1);
}

export function sizeOfView(context: LoopContext): number {
  return sizeOfTools(toolsOfPhase(context)) + sizeOfAll(viewOf(context));
}

/** Converts between our sizes and the server's tokens, along a line through the latest measurement. */
export function scaleOf(context: LoopContext): {
  tokensIn: (size: number) => number;
  sizeFor: (tokens: number) => number;
  charsPerToken: number;
} {
  const known = gaugeOf(context).measured ?? { size: 0, tokens: 0 };
  const charsPerToken = (known.size + PRIOR_TOKENS * CHARS_PER_TOKEN) / (known.tokens + PRIOR_TOKENS);
  return {
    tokensIn: (size) => Math.round(known.tokens + (size - known.size) / charsPerToken),
    sizeFor: (tokens) => known.size + (tokens - known.tokens) * charsPerToken,
    charsPerToken,
  };
}

export function tokensInView(context: LoopContext): number {
  return scaleOf(context).tokensIn(sizeOfView(context));
}

/** The gauge once the server has counted the view. A count below ours is not believed: some leave out cached tokens. */
export function afterCount(context: LoopContext, tokens: number): Gauge {
  const { measured: _, ...gauge } = gaugeOf(context);
  const size = sizeOfView(context);
  return tokens > size / CHARS_PER_TOKEN ? { ...gauge, measured: { size, tokens } } : gauge;
}

/** The gauges once the view has overflowed. Whatever the server said, the view now counts as filling the window. */
export function afterOverflow(context: LoopContext, overflow: Overflow): Pick<LoopContext, 'gauges'> {
  const { limit, sent = tokensInView(context) } = overflow;
  const windowTokens = Math.min(windowOf(context), limit ?? Math.floor(sent * BELOW_REFUSED));
  return withGauge(context, { ...afterCount(context, Math.max(sent, windowTokens)), windowTokens });
}
