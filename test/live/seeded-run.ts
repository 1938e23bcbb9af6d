import { agent, createToolkit, defineTool, type LoopOptions } from 'loopchart';
import { z } from 'zod';

export const MAX_ATTEMPTS = 3;
export const MAX_TURNS = 4;
export const MAX_TOOL_CALLS = 3;

/** What the tools, guardrails, verifier and network saw for themselves, so that no check takes the loop's word. */
export interface Ledger {
  ran: string[];
  denied: string[];
  verdicts: boolean[];
  responses: { status: number; error?: string }[];
}

/** Whether the work is right, judged by its effects alone. */
export const isFinished = ({ ran }: Ledger) => ran.length >= 2;

/** One run of a guarded and gated agent. The seed decides what the model does. */
export async function seededRun(
  seed: number,
  optionsFor: (sending: Pick<LoopOptions, 'headers' | 'fetch'>) => LoopOptions,
) {
  const ledger: Ledger = { ran: [], denied: [], verdicts: [], responses: [] };

  const deny = (reason: string) => {
    ledger.denied.push(reason);
    return reason;
  };
  const tool = (name: string) =>
    defineTool({
      name,
      description: `${name} a file`,
      inputSchema: z.object({ file: z.enum(['draft', 'notes', 'plan', 'secret']) }),
      run: ({ file }) => `ok ${ledger.ran.push(`${name} ${file}`)}`,
    });
  const toolkit = await createToolkit({ builtins: false, extraTools: ['read', 'save', 'wipe'].map(tool) });

  const clerk = agent('clerk', {
    guardrails: [
      function noWiping({ name }) {
        return name === 'wipe' ? deny('nothing is wiped') : 'allow';
      },
      ({ args }) => (args.file === 'secret' ? deny('that file is private') : 'allow'),
    ],
    completion: {
      maxAttempts: MAX_ATTEMPTS,
      verify() {
        const ok = isFinished(ledger);
        ledger.verdicts.push(ok);
        return { ok, reason: 'fewer than two files were handled' };
      },
    },
    budget: { maxTurns: MAX_TURNS, maxToolCalls: MAX_TOOL_CALLS },
  });

  const recordingFetch: typeof fetch = async (url, init) => {
    // The model ignores its prompt, so one seed for the whole run would give the same reply on every turn.
    const body = { ...JSON.parse(init?.body as string), seed: seed * 100 + ledger.responses.length };
    const response = await fetch(url, { ...init, body: JSON.stringify(body) });
    ledger.responses.push({ status: response.status, error: response.ok ? undefined : await response.clone().text() });
    return response;
  };

  // llama-server advertises keep-alive, yet closes the socket after a stream. A request that reuses it fails, and
  // these runs allow no retry, which could hide a fault.
  const headers = { connection: 'close' };
  const outcome = await clerk
    .loop({ model: 'tiny', retries: 0, ...optionsFor({ headers, fetch: recordingFetch }) }, toolkit)
    .run('Handle two files.');
  return { seed, outcome, ledger };
}

export type SeededRun = Awaited<ReturnType<typeof seededRun>>;
