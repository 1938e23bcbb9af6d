import type { ReadStream } from 'node:tty';
import { messageOf } from '../../internal/fault.js';
import type { Screen } from './screen.js';

/** Passes on each line that is typed during a run. */
export class Steering {
  readonly #keyboard: ReadStream;
  readonly #screen: Screen;
  #steer?: (line: string) => void;

  constructor(keyboard: ReadStream, screen: Screen) {
    this.#keyboard = keyboard;
    this.#screen = screen;
  }

  start(steer: (line: string) => void): void {
    this.#steer = steer;
    this.#keyboard.on('data', this.#take).resume();
  }

  stop(): void {
    this.#steer = undefined;
    this.#keyboard.off('data', this.#take).pause();
  }

  /** Lends the keyboard to a prompt. */
  async around<T>(ask: () => Promise<T>): Promise<T> {
    this.#keyboard.off('data', this.#take);
    try {
      return await ask();
    } finally {
      if (this.#steer) this.start(this.#steer);
    }
  }

  // Outside raw mode, the terminal does the line editing, and gives whole lines.
  readonly #take = (keys: Buffer): void => {
    const line = keys.toString().trim();
    try {
      if (line === '') return;
      this.#steer?.(line);
      this.#screen.say('(The model reads that before its next step.)', 'dim');
    } catch (error) {
      this.#screen.say(messageOf(error), 'yellow');
    }
  };
}
