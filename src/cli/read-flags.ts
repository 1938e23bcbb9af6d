import { defined, type Fields, tryParse } from '../internal/json.js';
import type { Price, Prices } from '../machines/budgets/prices.js';
import { integerOf, type Values } from './command.js';
import type { RunFlags } from './commands/run.js';
import type { BUDGET_FLAGS } from './commands/shared-flags.js';
import { UsageError } from './exit.js';
import { chooseServer } from './server.js';
import type { SavedFallback, Settings } from './settings.js';

export function budgetIn(flags: Values<typeof BUDGET_FLAGS>): Settings['budget'] {
  const integer = (name: keyof typeof BUDGET_FLAGS, least: number): number | undefined =>
    integerOf(name, flags[name], least);
  const cost = flags['max-cost'];
  return defined({
    maxTurns: integer('max-turns', 1),
    maxTokens: integer('max-tokens', 0),
    maxToolCalls: integer('max-tool-calls', 0),
    maxWallMs: integer('max-wall-ms', 1),
    maxRepeats: integer('max-repeats', 1),
    maxCost: cost === undefined ? undefined : amountOf('max-cost', cost),
  });
}

/** How the model is reached and paid for. */
export function modelSettingsIn(flags: RunFlags, model: string): Partial<Settings> {
  return defined({
    contextWindow: integerOf('context-window', flags['context-window'], 1),
    retries: integerOf('retries', flags.retries, 0),
    idleTimeoutMs: integerOf('idle-timeout-ms', flags['idle-timeout-ms'], 1),
    fallbacks: flags.fallback?.map(fallbackOf),
    prices: flags.price && pricesOf(flags.price, model),
    requestParams: flags.param && paramsOf(flags.param),
    headers:
      flags.header && Object.fromEntries(flags.header.map((text) => pairOf('header', text, ':', "'NAME: VALUE'"))),
  });
}

function amountOf(flag: string, text: string): number {
  if (/^(\d+\.?\d*|\.\d+)$/.test(text.trim())) return Number(text);
  throw new UsageError(`--${flag} takes plain numbers such as 2.50, with no currency sign, but has "${text}".`);
}

// The text is not quoted, since a header's may be a credential.
function pairOf(flag: string, text: string, separator: string, form: string): [name: string, value: string] {
  const at = text.indexOf(separator);
  if (at <= 0) throw new UsageError(`--${flag} takes ${form}, but one has no name before a "${separator}".`);
  return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
}

function paramsOf(texts: string[]): Fields {
  const entries = texts.map((text) => {
    const [name, value] = pairOf('param', text, '=', 'NAME=VALUE');
    const parsed = tryParse(value);
    if (parsed !== undefined || !/^[[{"]/.test(value)) return [name, parsed === undefined ? value : parsed];
    throw new UsageError(
      `--param ${name} begins as JSON but is none; put it in single quotes, and its names in double quotes.`,
    );
  });
  return Object.fromEntries(entries) as Fields;
}

function pricesOf(texts: string[], ownModel: string): Prices {
  const entries = texts.map((text): [string, Price] => {
    const at = text.lastIndexOf('=');
    const [input, output, cachedInput, cacheWrite, surplus] = text
      .slice(at + 1)
      .split('/')
      .map((amount) => amountOf('price', amount));
    if (input === undefined || output === undefined || surplus !== undefined) {
      throw new UsageError(
        `--price takes [MODEL=]INPUT/OUTPUT[/CACHED[/CACHE_WRITE]], as in 1.25/10, but is "${text}".`,
      );
    }
    return [at > 0 ? text.slice(0, at) : ownModel, defined({ input, output, cachedInput, cacheWrite })];
  });
  return Object.fromEntries(entries);
}

function fallbackOf(text: string): SavedFallback {
  const [model = '', ...rest] = text.split(',').map((part) => part.trim());
  const given = rest.map((part) => pairOf('fallback', part, '=', 'MODEL,NAME=VALUE'));
  const { style, 'base-url': baseUrl, 'key-env': keyVariable, ...others } = Object.fromEntries(given);
  if (!model || Object.keys(others).length > 0) {
    throw new UsageError(
      '--fallback takes a model, and then any of style=, base-url= and key-env=, with commas between.',
    );
  }
  const server = chooseServer(style, baseUrl);
  return defined({
    model,
    style: style === undefined ? undefined : server.style,
    baseUrl: baseUrl && server.baseUrl,
    keyVariable,
  });
}
