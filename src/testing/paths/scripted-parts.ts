import { fromPromise } from 'xstate';
import { createActors } from '../../actors/create-actors.js';
import { validateCalls } from '../../actors/validate-calls.js';
import type { Workbench } from '../../actors/workbench.js';
import type { LoopOptions } from '../../agent/options.js';
import { excerpt } from '../../internal/text.js';
import type { LoopActors, RunToolInput, RunToolOutput } from '../../machines/actor-types.js';
import type { Policy } from '../../machines/policy.js';
import { memoryStore } from '../../stores/memory/memory-store.js';
import type { Tool } from '../../tools/define-tool.js';
import type { Verdict } from '../../verifiers/verifier.js';
import { assembleUnderTest } from '../agent-under-test.js';
import type { Reply } from '../reply.js';
import { scriptedModel } from '../scripted-model.js';
import { workOf } from '../work-of.js';
import type { Cues } from './cues.js';
import type { ToolCue } from './stage.js';
import type { LoopPathsOptions, RealPart } from './types.js';

export interface Parts {
  policy: Policy;
  /** The user's own, none of it scripted but the model. */
  bench: Workbench;
  actors: LoopActors;
}

/** The loop's real actors, around parts that wait for a cue and then do as it says. */
export function scriptedParts(given: LoopPathsOptions, cues: Cues): Parts {
  const { options = {}, real = [] } = given;
  const isReal = (part: RealPart): boolean => real.includes(part);
  const { policy, bench } = assembleUnderTest(given, scriptedEndpoint(options, cues, isReal('fetch')));
  const store = (isReal('store') && bench.store) || memoryStore();
  const scripted: Workbench = {
    ...bench,
    hooks: isReal('hooks') ? bench.hooks : {},
    async verify(result, ctx) {
      const verdict = await cues.wait<Verdict>('verdict', ctx.signal);
      if (isReal('verifier')) await bench.verify?.(result, ctx);
      return verdict;
    },
    async waitFor(request, ctx) {
      const ok = await cues.wait<boolean>(`waitFor ${request.call.id}`, ctx.signal);
      return { ...(isReal('waitFor') && (await bench.waitFor?.(request, ctx))), ok };
    },
    store: { append: (entry) => cues.wait('store').then(() => store.append(entry)), load: (id) => store.load(id) },
  };
  const benchFor = ({ succeeds, run, hooks = scripted.hooks }: ToolCue): Workbench => {
    if (succeeds && isReal('tools')) return scripted;
    const get = (name: string): Tool => ({ ...(bench.toolkit.get(name) as Tool), run });
    return { ...scripted, hooks, toolkit: { tools: () => bench.toolkit.tools(), get } };
  };
  // A member is an agent with a model of its own, so a scripted tool always stands in for it.
  const runTool = fromPromise<RunToolOutput, RunToolInput>(async (scope) => {
    const cue = await cues.wait<ToolCue>(`tool ${scope.input.id}`, scope.signal);
    if (cue.sends) scope.self._parent?.send(cue.sends);
    return workOf(createActors(benchFor(cue)).runTool)(scope);
  });
  return {
    policy: { ...policy, model: policy.model ?? 'scripted' },
    bench,
    actors: {
      ...createActors(scripted),
      validateCalls: fromPromise(({ input, signal }) =>
        cues.wait('validation', signal).then(() => validateCalls(scripted, input)),
      ),
      runTool,
      runMember: runTool as unknown as LoopActors['runMember'],
    },
  };
}

function scriptedEndpoint(options: LoopOptions, cues: Cues, isForwarded: boolean): LoopOptions {
  const { baseUrl, apiKey } = scriptedModel([]).options;
  // A model for each request, since one that kept a long run's every request would hold its transcript squared.
  const scriptedFetch: typeof fetch = (input, init = {}) =>
    scriptedModel(async ({ url, signal }) => {
      const next = await cues.wait<Reply>('model', signal);
      if (isForwarded && next.kind === 'message') await expectOk(await (options.fetch ?? fetch)(url, init));
      return next;
    }).fetch(input, init);
  const endpoint = isForwarded ? {} : { baseUrl, apiKey, headers: undefined };
  return { ...endpoint, fetch: scriptedFetch };
}

async function expectOk(response: Response): Promise<void> {
  const body = await response.text();
  if (!response.ok) throw new Error(`your fetch answered ${response.status}: ${excerpt(body)}`);
}
