import type { Hooks, WithRun } from '../actors/hooks.js';
import { MEMBER, type MemberTool, reachOf, resultOf } from '../actors/team.js';
import type { Outcome } from '../domain/outcome.js';
import { anObject } from '../internal/check.js';
import type { LoopEvent } from '../machines/events.js';
import { startMember } from '../runtime/members.js';
import type { LoopOptions } from '../runtime/options.js';
import type { Spec } from '../runtime/spec.js';
import { type AgentOptions, assembleWhole } from '../runtime/whole-spec.js';
import type { Checkpoint } from '../stores/checkpoint.js';
import type { ThreadOptions } from '../threads/options.js';
import { Thread } from '../threads/thread.js';
import { defineTool, type Tool } from '../tools/define-tool.js';
import type { Toolkit } from '../tools/toolkit.js';
import { legalName } from '../transcript/message.js';
import type { Prompt } from '../transcript/prompt.js';
import type { Completion } from '../verifiers/verifier.js';
import { Loop, loopOfWholeSpec } from './loop.js';
import type { ForkOptions, ResumeOptions, RunOptions } from './runner.js';

/** What an agent may do, in every form that `agent` takes. */
export interface AgentConfig<Output = unknown> extends Spec<Agent, Output> {}

/** A config in its plainest forms, so that a program can read its `soul`, and call its verifier and hooks by hand. */
export interface AgentSpec<Output = unknown> extends AgentConfig<Output> {
  soul?: string;
  completion?: Completion;
  hooks?: Hooks;
  uses?: { tools?: readonly (Tool | string)[] };
}

/** A name, and a spec of what the agent may do. It holds no run, so one agent can serve many at once. */
export class Agent<Output = unknown> {
  readonly name: string;
  /** The object that was given. Read it as an `AgentConfig` if its `soul` may be a function, or it may lack `verify`. */
  readonly spec: AgentSpec<Output>;

  constructor(name: string, spec: AgentConfig<Output> = {}) {
    this.name = name;
    this.spec = spec as AgentSpec<Output>;
  }

  /** A loop that runs this agent with these options and tools. */
  loop(options?: LoopOptions<WithRun>, toolkit?: Toolkit): Loop<Output> {
    return new Loop(this, options, toolkit);
  }

  /**
   * One run that honours all of the spec: `uses.tools`, `team`, `waitFor` and `onMetric` too.
   *
   * @example
   * const outcome = await editor.run('Check the release notes.', { model, toolkit });
   */
  async run(prompt: Prompt, options: AgentOptions<WithRun> & RunOptions = {}): Promise<Outcome<Output>> {
    const { signal, history, runId, ...rest } = options;
    return this.#wholeLoop(rest).run(prompt, { signal, history, runId });
  }

  /**
   * The same run, as events; the last is `{ type: 'outcome', outcome }`. Leaving the iteration early cancels the run.
   *
   * @example
   * for await (const event of editor.stream('Check them.', options)) if (event.type === 'text') show(event.text);
   */
  stream(prompt: Prompt, options: AgentOptions<WithRun> & RunOptions = {}): AsyncIterableIterator<LoopEvent<Output>> {
    const { signal, history, runId, ...rest } = options;
    return this.#wholeLoop(rest).stream(prompt, { signal, history, runId });
  }

  /** Goes on with a run that `run` began, as `loop.resume` does. */
  async resume(
    from: Checkpoint | string,
    options: AgentOptions<WithRun> & ResumeOptions = {},
  ): Promise<Outcome<Output>> {
    const { signal, answers, retry, budget, ...rest } = options;
    return this.#wholeLoop(rest).resume(from, { signal, answers, retry, budget });
  }

  /**
   * Starts a new run from an earlier one, as that stood before a turn. The earlier run is left as it is.
   *
   * @example
   * await editor.fork(outcome.runId, { model, store, turn: 3, prompt: 'Leave the headings as they are.' });
   */
  async fork(from: Checkpoint | string, options: AgentOptions<WithRun> & ForkOptions): Promise<Outcome<Output>> {
    anObject(options, 'forkOptions');
    const { signal, turn, prompt, runId, ...rest } = options;
    return this.#wholeLoop(rest).fork(from, { signal, turn, prompt, runId });
  }

  /**
   * A conversation with this agent, in `options.store`. It is made by its first message, and any process may open it.
   *
   * @example
   * const outcome = await support.thread('ticket-7', { model, store, context: { user } }).send('Where is my order?');
   */
  thread(id: string, options: ThreadOptions): Thread<Output> {
    return new Thread(this, id, options);
  }

  /**
   * This agent as a tool of its own name, which takes `{ prompt }`. In a loop it runs as a team's member does, but
   * with these options.
   *
   * @example
   * const toolkit = await createToolkit({ extraTools: [reviewer.asTool({ model })] });
   */
  asTool(options: AgentOptions<WithRun> = {}): Tool {
    const assembly = { ...assembleWhole(this, options), spec: this.spec, sharesActors: false };
    if (options.store)
      throw new TypeError("options.store has no effect in asTool; give it to the calling agent's loop.");
    const tool = defineTool<{ prompt: string }>({
      name: legalName(this.name),
      description: this.spec.does ?? `Gives a task to the agent ${this.name}.`,
      inputSchema: { type: 'object', properties: { prompt: { type: 'string', minLength: 1 } }, required: ['prompt'] },
      // For `toolkit.execute` and Temporal, where there is no parent actor.
      run: async ({ prompt }, { signal, run }) =>
        resultOf(this.name, await this.run(prompt, { ...options, context: options.context ?? run?.context, signal })),
    });
    const member: MemberTool = {
      ...tool,
      [MEMBER]: {
        names: [this.name],
        secrets: assembly.policy.secrets,
        reach: () => reachOf(this.name, assembly.services.toolkit.tools()),
        start: (_, start) => startMember(assembly, start),
      },
    };
    return member;
  }

  #wholeLoop(given: AgentOptions): Loop<Output> {
    return loopOfWholeSpec(this, given);
  }
}

/**
 * Declares an agent.
 *
 * @example
 * const writer = agent('writer', { soul: 'Be brief.', completion: { verify: allTodosDone, maxAttempts: 3 } });
 */
export function agent<Output = unknown>(name: string, spec?: AgentConfig<Output>): Agent<Output> {
  return new Agent(name, spec);
}
