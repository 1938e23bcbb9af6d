import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Agent } from '../../agent/agent.js';
import { anything, expecting, listOf, shape } from '../../internal/check.js';
import { toFault } from '../../internal/fault.js';
import { type Fields, isRecord } from '../../internal/json.js';
import { aSpec } from '../../runtime/spec.js';
import { UsageError } from '../exit.js';
import { readBytes } from './read.js';

/** The agent that a module exports, by default or as its only one. With no module, the command's own. */
export async function loadAgent(path: string | undefined): Promise<Agent> {
  if (path === undefined) return new Agent('loopchart');
  // For its error, which is plainer than the loader's.
  readBytes(path);
  try {
    const { name, spec } = agentAmong((await import(pathToFileURL(resolve(path)).href)) as Fields);
    const lead = new Agent(name, spec);
    teamOf(lead);
    return lead;
  } catch (error) {
    const { code, message } = toFault(error);
    const fix = code === 'ERR_UNKNOWN_FILE_EXTENSION' ? '; for TypeScript, use Node 22.18 or later' : '';
    throw new UsageError(`Cannot load the agent in ${path}: ${message}${fix}`, { cause: error });
  }
}

/** The lead and everyone below it, each once. It throws for a spec that is malformed. */
export function teamOf(lead: Agent): Agent[] {
  const found = new Set([lead]);
  for (const { name, spec } of found) {
    aSpec(spec, `${name}.spec`);
    shape({ tools: listOf(anything) })(spec.uses ?? {}, `${name}.spec.uses`);
    listOf(expecting('an agent', isAgent))(spec.team ?? [], `${name}.spec.team`);
    for (const member of spec.team ?? []) found.add(member);
  }
  return [...found];
}

function agentAmong(exported: Fields): Agent {
  if (isAgent(exported.default)) return exported.default;
  const names = Object.keys(exported).filter((name) => isAgent(exported[name]));
  if (names.length === 1) return exported[names[0] as string] as Agent;
  if (names.length === 0) throw new Error('it exports no agent; add: export default agent(name, spec)');
  throw new Error(`it exports the agents ${names.join(', ')}; make one the default export.`);
}

/** By its shape, since the module may import another copy of this package than the command's. */
function isAgent(value: unknown): value is Agent {
  return isRecord(value) && typeof value.name === 'string' && isRecord(value.spec);
}
