import { denialBy, type Guardrail, isAsync } from '../../guards/guardrails.js';
import { copy, type Fields, toJson } from '../../internal/json.js';
import { names } from '../../rules/events.js';
import type { Rule } from '../../rules/rule.js';
import type { Tool } from '../../tools/define-tool.js';
import { validateCall } from '../../tools/execute.js';
import { toRun } from '../../transcript/run.js';
import type { AgentUnderTest } from '../agent-under-test.js';
import { samplesOf } from '../sample-calls.js';
import { spiedOn } from '../watch-guardrails.js';
import type { Subject } from '../world/build.js';
import type { PlannedCall } from './moves.js';

export interface Sample extends PlannedCall {
  /** Its tool takes arguments, and nobody gave any. */
  isMadeUp: boolean;
  /** What guardrails get, which need not be JSON. */
  value: Fields;
}

export interface Samples {
  all: Sample[];
  /** Those that no guardrail is certain to deny. */
  possible: Sample[];
  /** The labels of the guardrails that were assumed to allow a call. */
  assumed: string[];
  /** The labels of those whose denial of a call was relied on. */
  trusted: string[];
}

/** The given calls, and one made up for each tool that has none, since a claim about that tool would otherwise hold. */
export async function samplesFor(given: AgentUnderTest, subject: Subject, rules: readonly Rule[]): Promise<Samples> {
  const { toolkit } = subject;
  const own = given.calls ? samplesOf(given, toolkit) : [];
  const madeUp = samplesOf({}, toolkit).filter(({ name }) => !own.some((call) => call.name === name));
  const all: Sample[] = [];
  for (const [index, written] of [...own, ...madeUp].entries()) {
    const { name, args = {} } = written;
    const isGiven = index < own.length;
    const checked = await validateCall(toolkit, name, copy(args));
    if (!checked.ok && isGiven) throw new TypeError(`calls[${index}] could never run. ${checked.problem}`);
    if (!checked.ok && rules.some((rule) => names(rule, name))) {
      throw new TypeError(`No valid call of ${name} could be made up; add one to \`calls\`. ${checked.problem}`);
    }
    const value = checked.ok ? checked.value : args;
    const { inputSchema, idempotent: isIdempotent = false } = toolkit.get(name) as Tool;
    const isMadeUp = !isGiven && Object.keys({ ...args, ...(inputSchema.properties as Fields) }).length > 0;
    all.push({ name, args: toJson(value), value, written, isMadeUp, isIdempotent });
  }
  return sifted(all, subject, typeof given.agent === 'function');
}

type Verdict = 'allows' | 'denies' | 'depends';

function sifted(all: Sample[], subject: Subject, keepsState: boolean): Samples {
  const { guardrails = [] } = subject.spec;
  const judgeAll = (): Verdict[][] =>
    all.map((sample) => guardrails.map((each, index) => (keepsState ? 'depends' : verdictOf(each, index, sample))));
  // A guardrail that keeps state, and was not declared to, may show it by changing its mind.
  const [first, second] = [judgeAll(), judgeAll()];
  const isSteady = guardrails.map((_, index) => first.every((row, at) => row[index] === second[at]?.[index]));
  const verdicts = first.map((row) => row.map((verdict, index) => (isSteady[index] ? verdict : 'depends')));
  const open = verdicts.filter((row) => !row.includes('denies'));
  const labels = (rows: Verdict[][], verdict: Verdict): string[] =>
    subject.guardrails.filter((_, index) => rows.some((row) => row[index] === verdict));
  return {
    all,
    possible: all.filter((_, at) => !verdicts[at]?.includes('denies')),
    assumed: labels(open, 'depends'),
    trusted: labels(verdicts, 'denies'),
  };
}

/** A verdict holds for every run only if the guardrail looked at nothing but the tool's name and the given arguments. */
function verdictOf(guardrail: Guardrail, index: number, { name, value, isMadeUp }: Sample): Verdict {
  if (isAsync(guardrail)) return 'depends';
  const read = new Set<PropertyKey>();
  const call = spiedOn({ name, args: copy(value), id: 'sample', turn: 0 }, read);
  const run = spiedOn(toRun({ runId: 'sample', threadId: 'sample' }), read);
  const isDenied = denialBy(guardrail, index, call, run) !== undefined;
  if ([...read].some((field) => field !== 'name' && field !== 'args')) return 'depends';
  if (!isDenied) return 'allows';
  return isMadeUp && read.has('args') ? 'depends' : 'denies';
}
