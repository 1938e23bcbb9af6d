import { toFault } from '../../internal/fault.js';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { runCommand } from '../process/run-command.js';
import { findShell } from '../process/shell.js';
import { argumentsOf } from './arguments.js';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;
const KEEP = { headChars: 10_000, tailChars: 20_000 };

/** The `bash` tool. */
export function bashTool(root: string): Tool {
  const { name, takesManyLines } = findShell();
  return defineTool<{ command: string; timeoutMs?: number }>({
    name: 'bash',
    description:
      `Run a command in a new ${name} shell at the workspace root, with no input. ` +
      (takesManyLines ? '' : `Use the syntax of ${name}, on one line. `) +
      'Whatever it leaves in the background is killed when it ends.',
    inputSchema: argumentsOf(
      { command: { type: 'string', minLength: 1, description: 'The command line.' } },
      {
        timeoutMs: {
          type: 'integer',
          minimum: 1,
          maximum: MAX_TIMEOUT_MS,
          description: `Kill the command after this many milliseconds (default ${DEFAULT_TIMEOUT_MS}).`,
        },
      },
    ),
    run: async ({ command, timeoutMs = DEFAULT_TIMEOUT_MS }, { signal, secrets }) => {
      if (command.includes('\0')) throw new Error('A command cannot hold a NUL character; remove it.');
      const { succeeded, ending, output, exitCode, timedOut } = await runCommand(command, {
        cwd: root,
        secrets,
        timeoutMs,
        keep: KEEP,
        signal,
      }).catch((error: unknown) => {
        if (toFault(error).code !== 'E2BIG') throw error;
        throw new Error('The command is too long for the system. Write it to a file, and run that.');
      });
      const gap = output === '' || output.endsWith('\n') ? '' : '\n';
      return {
        output: succeeded && output !== '' ? output : `${output}${gap}[The command ${ending}.]`,
        isError: !succeeded,
        metadata: { exitCode, timedOut },
      };
    },
  });
}
