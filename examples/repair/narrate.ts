import { styleText } from 'node:util';
import type { Hooks, LoopEvent, Outcome, ToolCall, Verifier } from 'loopchart';
import type { AnyActorRef, AnyMachineSnapshot, InspectionEvent, StateValue } from 'xstate';

type Colour = 'gray' | 'cyan' | 'yellow' | 'red' | 'green';

/** Prints a labelled line. Models and tools write some of the text, so it may not steer the terminal. */
export function say(label: string, text: string, colour: Colour = 'cyan'): void {
  const paint = (part: string) => (process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, part) : part);
  const lines = text
    .split('\n')
    .map((line) => line.replace(/\p{Cc}/gu, ' '))
    .filter((line) => line.trim());
  const body = lines.join(`\n${' '.repeat(10)}`);
  console.log(`${paint(label.padStart(8))}  ${colour === 'gray' ? paint(body) : body}`);
}

const stateName = (value: StateValue): string =>
  typeof value === 'string'
    ? value
    : Object.entries(value)
        .map(([parent, child = '']) => `${parent}.${stateName(child)}`)
        .join();

/** An `inspect` function that prints each transition. Microsteps include the states that are left at once. */
export function narrateTransitions(): (event: InspectionEvent) => void {
  let from = 'idle';
  return (event) => {
    if (event.type !== '@xstate.microstep') return;
    const { machine, value } = event.snapshot as AnyMachineSnapshot;
    const to = stateName(value);
    // The rules are consulted several times a turn, and `narratePolicy` prints what comes of it.
    if (machine.id !== 'loop' || to === from || to === 'running.consultingRules') return;
    say('state', `${from} → ${to}`, 'gray');
    from = to;
  };
}

const summary = ({ name, args }: Pick<ToolCall, 'name' | 'args'>): string =>
  `${name} ${JSON.stringify(args.command ?? args.pattern ?? args.path ?? args)}`;

export const narrateCalls: Hooks = {
  beforeTool: (call) => say('tool', summary(call)),
};

/** An `inspect` function that prints each denial, whether by a guardrail or a rule, and each move of a rule. */
export function narratePolicy(inspected: InspectionEvent): void {
  if (inspected.type !== '@xstate.actor') return;
  const calls = new Map<string, string>();
  (inspected.actorRef as AnyActorRef).on('*', (event: LoopEvent) => {
    if (event.type === 'toolCall') calls.set(event.id, summary(event));
    if (event.type === 'rule' && event.from) say('rule', `${event.rule}: ${event.from} → ${event.state}`);
    if (event.type !== 'denial') return;
    const why = event.rule ? event.reason.replaceAll('. ', '.\n') : `${event.guardrail}: ${event.reason}`;
    say('denied', `${calls.get(event.id)}\n${why}`, 'yellow');
  });
}

export function narrateVerdicts(verify: Verifier): Verifier {
  return async (result, ...rest) => {
    say('answer', result.text);
    const verdict = await verify(result, ...rest);
    if (verdict.ok) say('verified', 'The tests pass, and are untouched.', 'green');
    else say('rejected', verdict.reason ?? '', 'red');
    return verdict;
  };
}

export function narrateOutcome({ status, cause, stoppedBy, attempts, turns }: Outcome): void {
  console.log();
  const ending = cause ? `${status} (${cause})` : status;
  say('outcome', `${ending}, attempts: ${attempts}, turns: ${turns}\n${stoppedBy ?? ''}`, cause ? 'red' : 'green');
}
