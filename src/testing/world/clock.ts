import type { AnyActorRef, AnyEventObject } from 'xstate';
import type { Scheduler } from '../../machines/xstate-internals.js';

export interface Timer {
  at: number;
  event: AnyEventObject;
  source: AnyActorRef;
  id?: string;
}

/** A simulated clock. Unlike XState's own, it says which timer is next, and can pass one without firing it. */
export class Clock {
  now: number;
  #timers: Timer[] = [];

  constructor(now: number) {
    this.now = now;
  }

  get next(): Timer | undefined {
    return this.#timers.toSorted((a, b) => a.at - b.at)[0];
  }

  /** Whether the run waits for anything but its deadline. */
  get isAwaited(): boolean {
    return this.#timers.some(({ event }) => event.type !== 'deadline');
  }

  /** Says whether there was a timer to fire. */
  fireNext(): boolean {
    const timer = this.next;
    if (!timer) return false;
    this.now = Math.max(this.now, timer.at);
    this.#drop((each) => each === timer);
    timer.source.send(timer.event);
    return true;
  }

  /** Keeps the timers of this actor. Other actors of its system, such as a parent machine, keep their own time. */
  schedulerFor(actor: AnyActorRef, others: Scheduler): Scheduler {
    return {
      schedule: (source, target, event, delay, id) => {
        if (source === actor) this.#timers.push({ at: this.now + delay, event, source, id });
        else others.schedule(source, target, event, delay, id);
      },
      cancel: (source, id) => {
        this.#drop((timer) => timer.source === source && timer.id === id);
        others.cancel(source, id);
      },
      cancelAll: (source) => {
        this.#drop((timer) => timer.source === source);
        others.cancelAll(source);
      },
    };
  }

  #drop(matches: (timer: Timer) => boolean): void {
    this.#timers = this.#timers.filter((timer) => !matches(timer));
  }
}
