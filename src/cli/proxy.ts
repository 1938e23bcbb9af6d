import { readEnv } from '../providers/endpoint.js';
import type { Screen } from './terminal/screen.js';

/** A proxy cannot reach this machine's own servers, and should not see what is sent to them. */
const LOOPBACK = 'localhost,127.0.0.1,[::1]';

/** Sends the command's requests through the proxy that the environment names, which Node's `fetch` does not do itself. */
export async function useProxy(screen: Screen): Promise<void> {
  const httpProxy = proxyIn('HTTP_PROXY', screen);
  const httpsProxy = proxyIn('HTTPS_PROXY', screen);
  if (!httpProxy && !httpsProxy) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  const listed = readEnv('no_proxy') ?? readEnv('NO_PROXY') ?? '';
  const noProxy = listed === '*' ? listed : `${listed},${LOOPBACK}`;
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy }));
}

/** As in curl, the name in lower case wins, and a bare host means HTTP. */
function proxyIn(variable: string, screen: Screen): string {
  const value = readEnv(variable.toLowerCase()) ?? readEnv(variable);
  if (value === undefined) return '';
  const url = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  // The value may hold a password, so it is not shown.
  screen.say(`loopchart: ${variable} is not the URL of an http or https proxy, so it is not used.`);
  return '';
}
