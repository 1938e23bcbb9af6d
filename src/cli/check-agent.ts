import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { workspaceTools } from '../node/workspace-tools.js';
import type { ExploreOptions } from '../testing/explore/options.js';
import { ProofError } from '../testing/prove/proof-error.js';
import { type Proof, prove } from '../testing/prove/prove.js';
import type { ProofSettings } from '../testing/prove/settings.js';
import { createToolkit } from '../tools/toolkit.js';
import { EXIT, UsageError } from './exit.js';
import { loadAgent } from './files/agent-file.js';

/** What `check` has to say, in words and as JSON, and its exit code. */
export interface Checked {
  code: number;
  text: string;
  data: object;
}

/** Proves the agent of a module. Unless the module exports a toolkit, its tools are those that `run` would give it. */
export async function checkAgent(path: string, settings: ProofSettings): Promise<Checked> {
  const agent = await loadAgent(path);
  const exported = (await import(pathToFileURL(resolve(path)).href)) as Partial<ExploreOptions>;
  const { claims = [], calls, context } = exported;
  if (!agent.spec.rules?.length && claims.length === 0) {
    throw new UsageError(`There is nothing to prove in ${path}; give the agent rules, or export claims.`);
  }
  const toolkit = exported.toolkit ?? (await createToolkit({ extraTools: workspaceTools({ root: '.' }) }));
  try {
    const proof = await prove({ agent, toolkit, claims, calls, context }, settings);
    return { code: EXIT.done, text: inWords(proof, claims.length), data: { kind: 'proved', ...proof } };
  } catch (error) {
    if (error instanceof TypeError) throw new UsageError(`Cannot check ${path}: ${error.message}`, { cause: error });
    if (!(error instanceof ProofError)) throw error;
    const { kind, claim, message, scenario, test } = error;
    const code = kind === 'unproved' ? EXIT.incomplete : EXIT.error;
    return { code, text: message, data: { kind, claim, message, scenario, test } };
  }
}

function inWords({ states, deadEnds, neverAllowed, assumptions }: Proof, claims: number): string {
  const held = claims === 1 ? '1 claim holds' : `${claims} claims hold`;
  const finishing = deadEnds > 0 ? `cannot finish from ${deadEnds} of them` : 'can finish from each of them';
  return [
    `Proved over ${states} ${states === 1 ? 'state' : 'states'}: ${claims > 0 ? `${held}, and ` : ''}the run ${finishing}.`,
    ...(neverAllowed.length > 0 ? [`Never allowed: ${neverAllowed.join(', ')}.`] : []),
    'It assumed:',
    ...assumptions.map((sentence) => `- ${sentence}`),
  ].join('\n');
}
