import { DEFAULT_LIMITS } from '../../providers/limits.js';
import { firstAccepted, judgeReply, judgeSamples, type Sample, trialOf } from '../judge-samples.js';
import { type SampleCall, samplesOf } from '../sample-calls.js';
import type { Subject, WorldOptions } from '../world/build.js';
import { type Tours, toursOf } from './rule-tours.js';

/** What the search knows of an agent before it begins. */
export interface Profile extends Subject {
  /** A final reply that fits `spec.output`, unless none of the texts does. */
  text?: string;
  maxCallsPerReply: number;
  toolHook?: string;
  samples: Sample[];
  /** The samples that get to run, those that need no approval first. */
  runnable: Sample[];
  /** Two samples that get to run from one reply: the first twice over, unless a guardrail forbids repeats. */
  pair?: Sample[];
  /** A call of an unknown tool. It takes a turn, spends nothing else, and is the same under any policy. */
  unknown: SampleCall;
  /** The guardrails that deny no sample in the first turn. */
  untripped: string[];
  tours: Tours;
}

export async function profileOf(given: WorldOptions, subject: Subject): Promise<Profile> {
  const { spec, options, toolkit } = subject;
  const trial = trialOf(given);
  const samples = await judgeSamples(trial, samplesOf(given, toolkit));
  const runnable = samples.filter(({ starts }) => starts).toSorted((a, b) => Number(a.asks) - Number(b.asks));
  const maxCallsPerReply = options.limits?.maxCallsPerReply ?? DEFAULT_LIMITS.maxCallsPerReply;
  let pair: Sample[] | undefined;
  for (const second of maxCallsPerReply > 1 ? runnable : []) {
    const both = [runnable[0] as Sample, second];
    if (!pair && (await judgeReply(trial, both)).every(({ deniedBy }) => !deniedBy)) pair = both;
  }
  let name = 'unknown_tool';
  while (toolkit.get(name)) name += '_';
  return {
    ...subject,
    text: await firstAccepted(trial, given.texts?.length || spec.output ? subject.texts : ['A scripted answer.']),
    maxCallsPerReply,
    toolHook: (['beforeTool', 'afterTool'] as const).find((hook) => subject.hooks[hook]),
    samples,
    runnable,
    pair,
    unknown: { name },
    tours: toursOf(subject, samples),
    untripped: subject.guardrails.filter((label) => !samples.some(({ deniedBy }) => deniedBy === label)),
  };
}
