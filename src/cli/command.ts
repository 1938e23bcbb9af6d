import { parseArgs } from 'node:util';
import { EXIT, UsageError } from './exit.js';
import { helpFor } from './help.js';
import type { Screen } from './terminal/screen.js';

interface Flag {
  help: string;
  /** Names its value in the help. A flag without one is a switch. */
  value?: string;
  short?: string;
  repeats?: true;
}

export type Flags = Record<string, Flag>;

export type Values<Declared extends Flags> = {
  [Name in keyof Declared]?: Declared[Name] extends { repeats: true }
    ? string[]
    : Declared[Name] extends { value: string }
      ? string
      : true;
};

/** How a command reaches its user. */
export interface Io {
  screen: Screen;
  /** Fires on the first Ctrl-C. */
  signal: AbortSignal;
}

export interface Manual<Declared extends Flags = Flags> {
  name: string;
  /** Names the arguments that are no flags, if the command takes one or two. */
  operand?: string;
  summary: string;
  flags: Declared;
  notes?: string;
  example: string;
}

export interface Command extends Manual {
  /** Resolves to the exit code. */
  start: (args: string[], io: Io) => Promise<number>;
}

/** Each `work` imports what it needs by itself, so that help and a usage error load none of it. */
export function command<const Declared extends Flags>(
  manual: Manual<Declared>,
  work: (operand: string | undefined, values: Values<Declared>, io: Io, second?: string) => Promise<number>,
): Command {
  return {
    ...manual,
    async start(args, io) {
      const tokens = tokenize(args, manual.flags);
      const flagWords = tokens.flatMap((token) => (token.kind === 'option' ? [args[token.index] as string] : []));
      // Each letter of "- fix the test" is a flag to the parser, and the "h" would print help and exit with 0.
      if (flagWords.some((word) => /^[^=]*\s/.test(word))) {
        throw new UsageError('Text that begins with "-" is taken for a flag; put it last, after "--".');
      }
      if (flagWords.some((word) => word === '--help' || word === '-h')) {
        await io.screen.result(helpFor(manual));
        return EXIT.done;
      }
      const values = valuesOf(tokens, manual) as Values<Declared>;
      const [first, second] = operandsOf(tokens, manual);
      return work(first, values, io, second);
    },
  };
}

type Token = NonNullable<ReturnType<typeof parseArgs>['tokens']>[number];

function tokenize(args: string[], flags: Flags): Token[] {
  const options = Object.entries(flags).map(([name, { value, short }]) => [
    name,
    { type: value ? 'string' : 'boolean', ...(short && { short }) },
  ]);
  // Not strict, since its errors name no fix, and it lets a second --verify replace the first in silence.
  return parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true }).tokens;
}

function valuesOf(tokens: Token[], { name: commandName, flags }: Manual): Record<string, unknown> {
  const values: Record<string, string | string[] | true> = {};
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const { name, rawName, value, inlineValue } = token;
    const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
    if (!flag) throw new UsageError(`${commandName} has no flag ${rawName}; see "loopchart ${commandName} --help".`);
    if (!flag.value && value !== undefined) throw new UsageError(`${rawName} takes no value; give it or leave it out.`);
    if (flag.value && (!value?.trim() || (!inlineValue && value.startsWith('--')))) {
      throw new UsageError(`${rawName} needs a value, as in ${rawName} ${flag.value}.`);
    }
    if (flag.value && !flag.repeats && name in values) throw new UsageError(`${rawName} is given twice; keep one.`);
    values[name] = flag.repeats ? [...((values[name] ?? []) as string[]), value as string] : (value ?? true);
  }
  return values;
}

function operandsOf(tokens: Token[], { name, operand }: Manual): string[] {
  const given = tokens.flatMap((token) => (token.kind === 'positional' ? [token.value] : []));
  const count = operand?.split(' ').length ?? 0;
  const surplus = given[count];
  if (surplus === undefined) return given;
  if (count === 0) throw new UsageError(`${name} takes only flags, but got "${surplus}".`);
  const takes = count === 1 ? 'one argument' : 'two arguments';
  throw new UsageError(`${name} takes ${takes}, but also got "${surplus}"; put quotes around text with spaces.`);
}

export function integerOf(
  flag: string,
  text: string | undefined,
  least: number,
  most = 2 ** 31 - 1,
): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`--${flag} must be a whole number from ${least} to ${most}, but it is "${text}".`);
}
