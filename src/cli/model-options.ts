import { defined } from '../internal/json.js';
import { secretsAmong } from '../internal/secrets.js';
import { CREDENTIAL_HEADER, credentialsIn, readEnv } from '../providers/endpoint.js';
import { STYLES } from '../providers/styles.js';
import type { LoopOptions } from '../runtime/options.js';
import { UsageError } from './exit.js';
import { connectionTo } from './server.js';
import type { Settings } from './settings.js';

const VARIABLE = /\$\{(\w+)\}|\$([A-Za-z_]\w*)/g;

/** The loop's options for a run's model. Credentials are read from the environment each time. */
export function modelOptionsOf(settings: Omit<Settings, 'title'>): LoopOptions {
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

/** The key, and the credentials of the run's headers and fallbacks. */
export function secretsOf(settings: Omit<Settings, 'title'>): string[] {
  const { apiKey, headers, fallbacks = [] } = modelOptionsOf(settings);
  const spares = fallbacks.map(
    (each) => each.apiKey ?? readEnv(STYLES[each.style ?? settings.style].vendor.keyVariable),
  );
  return secretsAmong([apiKey, ...credentialsIn(headers), ...spares]);
}

/** Settings are saved, so a header that carries a credential must name a variable for it. */
export function refuseSavedCredentials({ headers = {} }: Pick<Settings, 'headers'>): void {
  for (const [name, value] of Object.entries(headers)) {
    if (!CREDENTIAL_HEADER.test(name) || value.match(VARIABLE)) continue;
    throw new UsageError(
      `Headers are saved with the run, and ${name} looks like a credential; ` +
        `name a variable in single quotes, as in --header '${name}: $MY_SECRET'.`,
    );
  }
}

function required(variable: string, flag: string): string {
  const value = readEnv(variable);
  if (value) return value;
  // After `key-env=$SPARE_KEY`, the shell has put the key itself where its name belongs.
  if (flag === '--fallback' && !/^[A-Z_][A-Z\d_]*$/.test(variable)) {
    throw new UsageError('The key-env= of a --fallback names no variable that is set; give the name, with no "$".');
  }
  throw new UsageError(`This run's ${flag} needs the variable ${variable}, which is not set.`);
}
