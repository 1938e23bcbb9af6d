import type { Fields } from '../../internal/json.js';
import type { ToolContext } from '../../tools/define-tool.js';
import type { Judgement } from '../../verifiers/verifier.js';
import type { Reply } from '../reply.js';
import type { Turn } from './turn.js';

/** How a piece of work goes. Whatever it leaves out goes well. */
export interface Cue {
  /** `throws` is a fault of the user's part, such as a tool or a store, and `breaks` one of the actor around it. */
  fault?: 'throws' | 'breaks' | 'fails' | 'asks' | 'startsJob' | 'hookThrows';
  /** What a tool, or the verifier, does where no fault describes it. */
  run?: (ctx: ToolContext) => unknown;
  verify?: () => Judgement;
  /** The turn that a model call begins. */
  turn?: Turn;
  /** What the model says to any other work that asks it. */
  reply?: Reply;
  result?: unknown;
  /** A verdict on a final reply or a message, or an answer to a request. */
  ok?: boolean;
  /** An answer's edit. */
  args?: Fields;
  expiresInMs?: number;
}

/** Something that the run has asked of the outside world. */
export interface Work {
  /** The name of the actor that does it, such as `callModel` or `journal`. */
  actor: string;
  input: Fields;
}

/** Work that is held until it is let through. */
export interface Gate extends Work {
  open: (cue?: Cue) => void;
}

/** Holds all I/O of a run, so that the test alone decides what finishes when. */
export class Gates {
  /** Oldest first. */
  waiting: Gate[] = [];
  readonly #underWay = new Set<object>();
  #wake = (): void => {};

  /** Holds work that `track` counts, and resolves once the gate is opened. Work that is given up gets a cue to throw. */
  pass(work: Work, signal?: AbortSignal): Promise<Cue> {
    return new Promise((resolve) => {
      const open = (cue: Cue = {}): void => {
        this.waiting = this.waiting.filter((each) => each !== gate);
        signal?.removeEventListener('abort', giveUp);
        resolve(cue);
        this.wake();
      };
      const giveUp = (): void => open({ fault: 'throws' });
      const gate = { ...work, open };
      this.waiting.push(gate);
      signal?.addEventListener('abort', giveUp);
      if (signal?.aborted) giveUp();
      this.wake();
    });
  }

  /** Counts work as under way, until it ends or is given up. */
  track<T>(work: T | Promise<T>, signal?: AbortSignal): Promise<T> {
    const promise = Promise.resolve(work);
    const end = (): void => {
      this.#underWay.delete(promise);
      this.wake();
    };
    this.#underWay.add(promise);
    signal?.addEventListener('abort', end);
    return promise.finally(end);
  }

  /** Resolves when `hasHappened`, and nothing more can until a gate is opened, however long a real part takes. */
  async rest(hasHappened = (): boolean => true): Promise<void> {
    const isBusy = (): boolean => !hasHappened() || this.#underWay.size > this.waiting.length;
    do {
      while (isBusy()) await new Promise<void>((wake) => (this.#wake = wake));
      await nextTask();
    } while (isBusy());
  }

  /** Has `rest` look again. */
  wake(): void {
    this.#wake();
  }
}

/** Lets every pending promise callback run. It uses no timer, since a test may have faked those. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.addEventListener('message', () => {
      port1.close();
      resolve();
    });
    port1.start();
    port2.postMessage(null);
  });
}
