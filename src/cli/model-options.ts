import { defined } from '../internal/json.js';
import { readEnv } from '../providers/endpoint.js';
import type { LoopOptions } from '../runtime/options.js';
import { UsageError } from './exit.js';
import { connectionTo } from './server.js';
import type { Settings } from './settings.js';

const VARIABLE = /\$\{(\w+)\}|\$([A-Za-z_]\w*)/g;

/** The loop's options for a run's model. Credentials are read from the environment each time. */
export function modelOptionsOf(settings: Settings): LoopOptions {
  const { model, retries, idleTimeoutMs, requestParams, prices, headers, fallbacks, contextWindow } = settings;
  const expanded = (value: string): string =>
    value.replace(VARIABLE, (_, braced?: string, bare?: string) => required(braced ?? (bare as string), '--header'));
  return defined({
    ...connectionTo(settings),
    model,
    retries,
    idleTimeoutMs,
    requestParams,
    prices,
    compaction: { windowTokens: contextWindow },
    headers: headers && Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, expanded(value)])),
    fallbacks: fallbacks?.map(({ keyVariable, ...fallback }) =>
      defined({ ...fallback, apiKey: keyVariable && required(keyVariable, '--fallback') }),
    ),
  });
}

/** Settings are saved, so a header that carries a credential must name a variable for it. */
export function refuseSavedCredentials({ headers = {} }: Pick<Settings, 'headers'>): void {
  for (const [name, value] of Object.entries(headers)) {
    if (!/auth|key|token|secret|cookie|password/i.test(name) || value.match(VARIABLE)) continue;
    throw new UsageError(
      `Headers are saved with the run, and ${name} looks like a credential; ` +
        `name a variable in single quotes, as in --header '${name}: $MY_SECRET'.`,
    );
  }
}

function required(variable: string, flag: string): string {
  const value = readEnv(variable);
  if (value) return value;
  throw new UsageError(`This run's ${flag} needs the variable ${variable}, which is not set.`);
}
