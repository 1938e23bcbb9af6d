import type { Fields } from '../../internal/json.js';
import type { LoopEvent } from '../../machines/events.js';
import type { Screen } from './screen.js';
import { counted, oneLine } from './text.js';

const MAX_REASON_LINES = 12;

/** Tells of a run as it goes. `gate` names what verifies the work, if anything does. */
export function showProgress(event: LoopEvent, screen: Screen, gate: string | undefined): void {
  switch (event.type) {
    case 'text':
      return screen.trickle(event.text);
    case 'discard':
      return screen.say('(That reply broke off, and is dropped.)', 'dim');
    case 'retry':
      return screen.say(`! ${oneLine(event.error.message, 200)}; retrying in ${event.delayMs / 1000} s`, 'yellow');
    case 'fallback':
      return screen.say(`! ${oneLine(event.error.message, 200)}; going on with ${event.model}`, 'yellow');
    case 'compaction':
      return screen.say(
        `(The conversation was shortened from about ${event.tokens.before} to ${event.tokens.after} tokens.)`,
        'dim',
      );
    case 'toolCall':
      return screen.say(oneLine(`→ ${event.name} ${gistOfCall(event.args)}`));
    case 'toolResult': {
      const line = oneLine(`${event.isError ? '✗' : '✓'} ${event.name}: ${gistOfResult(event)}`);
      return screen.say(`  ${line}`, event.isError ? 'red' : 'dim');
    }
    case 'state':
      return gate && event.state === 'verifying' ? screen.say(`Verifying: ${gate}`, 'bold') : undefined;
    case 'verdict':
      return event.ok ? undefined : screen.say(`Attempt ${event.attempt} failed: ${shortened(event.reason)}`, 'yellow');
    default:
      return undefined;
  }
}

function gistOfCall(args: Fields): string {
  const subject = args.command ?? args.pattern ?? args.path;
  return typeof subject === 'string' ? subject : JSON.stringify(args);
}

function gistOfResult({ name, output, isError }: Extract<LoopEvent, { type: 'toolResult' }>): string | undefined {
  const lines = output.trim().split('\n');
  if (!isError && lines.length > 1) return counted(lines.length, 'line');
  // A command that failed says how at the end, and any other error says why at the start.
  return name === 'bash' ? lines.at(-1) : output;
}

/** The first line says what failed, and test runners sum up at the end. */
function shortened(reason = 'no reason was given'): string {
  const [first, ...rest] = reason.split('\n');
  const cut = rest.length > MAX_REASON_LINES ? ['…'] : [];
  return [first, ...cut, ...rest.slice(-MAX_REASON_LINES)].join('\n  ');
}
