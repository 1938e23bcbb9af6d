import { styleText } from 'node:util';
import { plain, safeJson } from './text.js';

type Tone = 'dim' | 'bold' | 'red' | 'green' | 'yellow';

/** All that the command prints. No text passes it to a terminal with its control characters. */
export class Screen {
  readonly #writeResult = process.stdout.write.bind(process.stdout);
  readonly #hasColors = process.stderr.isTTY && process.stderr.hasColors();
  #isMidLine = false;
  #held: string | undefined;

  constructor() {
    // A reader that has gone, such as `head`, is no reason to abandon a run.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
    // What an agent's module or a library logs is no part of the result.
    process.stdout.write = process.stderr.write.bind(process.stderr);
  }

  /** A line on standard error. */
  say(line: string, tone?: Tone): void {
    this.#write(`${this.#isMidLine ? '\n' : ''}${line}\n`, tone);
  }

  /** A piece of a line on standard error. */
  trickle(text: string): void {
    this.#write(text, 'dim');
  }

  /** Keeps progress back until the function that it returns is called, so that nothing lands in a prompt. */
  hold(): () => void {
    this.#held = '';
    return () => {
      if (this.#held) process.stderr.write(this.#held);
      this.#held = undefined;
    };
  }

  /** The result, on standard output. A pipe or a file gets it unchanged. */
  result(text: string): Promise<void> {
    const shown = process.stdout.isTTY ? plain(text) : text;
    return new Promise((resolve, reject) => {
      this.#writeResult(shown.endsWith('\n') ? shown : `${shown}\n`, (error?: NodeJS.ErrnoException | null) => {
        if (!error || error.code === 'EPIPE' || error.code === 'ECONNRESET') resolve();
        else reject(new Error(`Cannot write the result: ${error.message}`, { cause: error }));
      });
    });
  }

  json(value: unknown): Promise<void> {
    return this.result(safeJson(value));
  }

  flush(): Promise<void> {
    return new Promise((resolve) => process.stderr.write('', () => resolve()));
  }

  #write(raw: string, tone: Tone | undefined): void {
    const text = plain(raw);
    if (text === '') return;
    this.#isMidLine = !text.endsWith('\n');
    const styled = tone && this.#hasColors ? styleText(tone, text, { validateStream: false } as never) : text;
    if (this.#held === undefined) process.stderr.write(styled);
    else this.#held += styled;
  }
}
