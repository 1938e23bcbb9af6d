import type { ActorOptions, AnyActorLogic } from 'xstate';
import { type Hooks, someHooks } from '../actors/hooks.js';
import type { OnMetric } from '../actors/metrics.js';
import type { WaitFor } from '../actors/services.js';
import {
  aBoolean,
  aDuration,
  aFunction,
  anInspector,
  anIntegerFrom,
  anObject,
  anything,
  aString,
  type Check,
  expecting,
  listOf,
  MAX_TIMER_MS,
  oneOf,
  shape,
  someText,
} from '../internal/check.js';
import { type Fields, isRecord } from '../internal/json.js';
import { Opaque } from '../internal/opaque.js';
import { type Prices, somePrices } from '../machines/budgets/prices.js';
import type { EndpointOptions } from '../providers/endpoint.js';
import { type Limits, someLimits } from '../providers/limits.js';
import type { Provider } from '../providers/provider.js';
import { aClient } from '../providers/send/client.js';
import { STYLES, type Style } from '../providers/styles.js';
import type { Store } from '../stores/store.js';
import type { Run, RunContext } from '../transcript/run.js';
import { aCompaction, type CompactionOptions } from './compaction.js';

/**
 * With what an agent runs. Where the spec has a like field, the option wins; `hooks` is the exception.
 * `With` is as for `Hooks`.
 */
export interface LoopOptions<With = { run?: Run }> extends EndpointOptions {
  /** The wire protocol. `'openai'`, the default, is Chat Completions. */
  style?: Style;
  /** A provider of your own, in place of `style` and the endpoint's options. */
  provider?: Provider;
  /** Further models, tried in order when a model call's retries are spent or its quota is gone. */
  fallbacks?: readonly Fallback[];
  /** What a million tokens of each model cost. With them, `usage` has a `cost`. */
  prices?: Prices;
  /** Whether model calls stream. By default they do under `loop.stream` alone. */
  stream?: boolean;
  /** Bounds on the size of replies and results. */
  limits?: Partial<Limits>;
  /** The model's name; the spec's `model` by default. */
  model?: string;
  /** The system prompt, in place of the spec's `soul`. */
  systemPrompt?: string;
  /** Model round trips in each attempt; 10 by default. */
  maxTurns?: number;
  /** Used unless the spec has hooks of its own. */
  hooks?: Hooks<With>;
  /** Any value that tools, guardrails, hooks and the verifier need, such as a user. They get it as `run.context`. */
  context?: RunContext;
  /** No text is emitted until its verdict passes, and rejected text never is. */
  holdText?: boolean;
  /** Shortens what the model is sent before it fills the context window. Off by default, except in a thread. */
  compaction?: boolean | CompactionOptions;
  /** How often a failed request is sent again; 2 by default. */
  retries?: number;
  /** The first wait before a retry, which doubles each time; 500 by default. `Retry-After` wins. */
  retryBaseMs?: number;
  /** A deadline for one call of `run` or `resume`. */
  timeoutMs?: number;
  /** How many tools run at once; 16 by default. */
  toolConcurrency?: number;
  /** A deadline for each call of a tool that has none of its own. */
  toolTimeoutMs?: number;
  /** Answers requests inline, so that `run` does not return as `pending`. */
  waitFor?: WaitFor;
  /** Where the run is saved as it goes, so that it can be resumed after a crash. */
  store?: Store;
  /** An XState inspection observer. */
  inspect?: ActorOptions<AnyActorLogic>['inspect'];
  /** Gets one metric for each model call, tool call and run. */
  onMetric?: OnMetric;
  /** Traces each run: what `openTelemetry()` gives, from `loopchart/otel`. */
  telemetry?: Telemetry;
  /** Hears once of each thing that works, but likely not as you meant. By default it goes to `console.warn`. */
  onWarning?: (message: string) => unknown;
}

/** A model to go on with. It is on the loop's own server unless it names another, which gets none of the loop's credentials. */
export interface Fallback
  extends Pick<
    LoopOptions,
    'style' | 'baseUrl' | 'apiKey' | 'headers' | 'fetch' | 'client' | 'provider' | 'requestParams'
  > {
  model: string;
}

/** A way to trace runs. It has nothing for you to read or call. */
export type Telemetry = object;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

// These two checks never print the value, which may be a credential.
const aKey: Check = (value, path) => {
  if (typeof value !== 'string')
    throw new TypeError(`${path} must be a string; leave it out for a server with no key.`);
};

const someHeaders: Check = (value, path) => {
  if (!isRecord(value) || value instanceof Headers) throw new TypeError(`${path} must be a plain object of strings.`);
  for (const [name, text] of Object.entries(value)) {
    if (HEADER_NAME.test(name) && typeof text === 'string' && HEADER_VALUE.test(text)) continue;
    throw new TypeError(
      `${path}[${JSON.stringify(name)}] is no valid header; it needs a plain name and one line of text.`,
    );
  }
};

const OWNED_PARAMS: Record<string, string> = {
  model: 'set `model`',
  messages: 'pass `history`, or use the beforeLLM hook',
  tools: 'pass a toolkit, or use the beforeLLM hook',
  input: 'pass a prompt',
  stream: 'set `stream` in the options',
};

const someRequestParams: Check = (value, path) => {
  anObject(value, path);
  for (const [name, fix] of Object.entries(OWNED_PARAMS)) {
    if ((value as Fields)[name] !== undefined) throw new TypeError(`${path}.${name} is the loop's to set; ${fix}.`);
  }
};

const aProvider: Check = (value, path) => {
  anObject(value, path);
  someText((value as Provider).name, `${path}.name`);
  aFunction((value as Fields).complete, `${path}.complete`);
};

const aStore = expecting('a store, with append and load', (value) => {
  const store = value as Partial<Store> | null;
  return typeof store?.append === 'function' && typeof store.load === 'function';
});

const MODEL_FIELDS = {
  baseUrl: someText,
  style: oneOf(Object.keys(STYLES)),
  provider: aProvider,
  model: someText,
  apiKey: aKey,
  headers: someHeaders,
  fetch: aFunction,
  client: aClient,
  requestParams: someRequestParams,
};

// One that is given without its list is not printed, since it may hold a key.
const someFallbacks: Check = (value, path) => {
  if (!Array.isArray(value)) throw new TypeError(`${path} must be a list, such as [{ model: 'another' }].`);
  listOf(shape(MODEL_FIELDS, ['model']))(value, path);
};

export const someOptions: Check = shape({
  ...MODEL_FIELDS,
  fallbacks: someFallbacks,
  prices: somePrices,
  stream: aBoolean,
  idleTimeoutMs: aDuration,
  limits: someLimits,
  transport: oneOf(['sdk', 'fetch']),
  systemPrompt: aString,
  maxTurns: anIntegerFrom(1),
  hooks: someHooks,
  context: anything,
  holdText: aBoolean,
  compaction: aCompaction,
  retries: anIntegerFrom(0),
  retryBaseMs: expecting(
    'a number of milliseconds from 0 up',
    (ms) => typeof ms === 'number' && ms >= 0 && ms <= MAX_TIMER_MS,
  ),
  timeoutMs: aDuration,
  toolConcurrency: anIntegerFrom(1),
  toolTimeoutMs: aDuration,
  inspect: anInspector,
  onMetric: aFunction,
  telemetry: expecting('what openTelemetry() gives', (value) => value instanceof Opaque),
  onWarning: aFunction,
  waitFor: aFunction,
  store: aStore,
});
