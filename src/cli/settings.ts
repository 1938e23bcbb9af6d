import {
  aBoolean,
  aCount,
  anIntegerFrom,
  anObject,
  aString,
  listOf,
  oneOf,
  shape,
  someText,
} from '../internal/check.js';
import { type Fields, fieldsOf } from '../internal/json.js';
import { aBudget, type Budget } from '../machines/budgets/context.js';
import { type Prices, somePrices } from '../machines/budgets/prices.js';
import type { Style } from '../providers/styles.js';
import { refuseNewer } from '../stores/checkpoint.js';

const FORMAT = 'loopchart.settings';
/** Version 2 only adds optional fields. */
const VERSION = 2;

/** What a run was started with, and so what it is resumed with. Paths are absolute. The key is never among them. */
export interface Settings {
  /** The start of the task, for listings. */
  title: string;
  folder: string;
  model: string;
  style: Style;
  /** Whether `--style` named it. Only the default gives way to Responses, for a model that needs that. */
  isStyleFromFlag?: boolean;
  baseUrl: string;
  /** Whether `--base-url` named the server, rather than the environment. */
  isUrlFromFlag: boolean;
  verify?: string;
  maxAttempts?: number;
  agentFile?: string;
  mcpFile?: string;
  deny: string[];
  yes: boolean;
  budget: Budget;
  record?: string;
  contextWindow?: number;
  retries?: number;
  idleTimeoutMs?: number;
  fallbacks?: SavedFallback[];
  prices?: Prices;
  requestParams?: Fields;
  /** With their variables as they were written. */
  headers?: Record<string, string>;
}

export interface SavedFallback {
  model: string;
  style?: Style;
  baseUrl?: string;
  /** The variable that holds its key. */
  keyVariable?: string;
}

const aStyle = oneOf(['openai', 'responses', 'anthropic'] satisfies Style[]);
const someSettings = shape(
  {
    title: aString,
    folder: someText,
    model: someText,
    style: aStyle,
    isStyleFromFlag: aBoolean,
    baseUrl: someText,
    isUrlFromFlag: aBoolean,
    verify: someText,
    maxAttempts: aCount,
    agentFile: someText,
    mcpFile: someText,
    deny: listOf(someText),
    yes: aBoolean,
    budget: aBudget,
    record: someText,
    contextWindow: aCount,
    retries: aCount,
    idleTimeoutMs: aCount,
    fallbacks: listOf(shape({ model: someText, style: aStyle, baseUrl: someText, keyVariable: someText }, ['model'])),
    prices: somePrices,
    requestParams: anObject,
    headers: anObject,
  },
  ['title', 'folder', 'model', 'style', 'baseUrl', 'isUrlFromFlag', 'deny', 'yes', 'budget'],
);

export function settingsToText(settings: Settings): string {
  return `${JSON.stringify({ format: FORMAT, version: VERSION, ...settings }, null, 2)}\n`;
}

export function toSettings(saved: unknown): Settings {
  const { format, version, ...settings } = fieldsOf(saved);
  if (format !== FORMAT) throw new Error(`its format is not "${FORMAT}".`);
  anIntegerFrom(1)(version, 'version');
  refuseNewer(version, 'it', VERSION);
  someSettings(settings, 'settings');
  return settings as unknown as Settings;
}
