import type { AnyActorRef, ParameterizedObject, PromiseActorLogic, StateMachine } from 'xstate';
import type { Outcome, ToolCallRecord } from '../domain/outcome.js';
import type { Fields } from '../internal/json.js';
import type { Message } from '../transcript/message.js';
import type { Usage } from '../transcript/reply.js';
import type { Judgement } from '../verifiers/verifier.js';
import type {
  CallModelInput,
  CallModelOutput,
  RunToolInput,
  RunToolOutput,
  VerifyInput,
  VerifyOutput,
} from './actor-types.js';
import type { LoopCommand, LoopEvent, LoopInput } from './events.js';
import type { RunningState, TopState } from './state-path.js';
import type { EndingMeta } from './stopping/endings.js';

/** The part of the context that later releases keep. */
type PublicContext = {
  runId: string;
  messages: Message[];
  /** The last text that the model wrote. */
  text: string;
  /** The calls of the latest reply. They move to `toolCalls` once all have a result. */
  calls: { id: string; name: string; args: Fields }[];
  toolCalls: ToolCallRecord[];
  usage: Usage;
  turns: number;
  /** The attempts that were begun. */
  attempts: number;
};

// XState takes an actor only if its output is exactly the declared one, so each output is listed.
type VerifyLogic<Output> = PromiseActorLogic<Output, VerifyInput>;

type ReplaceableActor =
  | { src: 'callModel'; logic: PromiseActorLogic<CallModelOutput, CallModelInput>; id: string | undefined }
  | { src: 'runTool'; logic: PromiseActorLogic<RunToolOutput, RunToolInput>; id: string | undefined }
  | { src: 'verify'; logic: VerifyLogic<VerifyOutput> | VerifyLogic<Judgement>; id: string | undefined };

type PublicMachine<Output> = StateMachine<
  PublicContext,
  LoopCommand,
  Record<string, AnyActorRef | undefined>,
  ReplaceableActor,
  // Actions and guards may have any name, since the chart's own are private.
  ParameterizedObject,
  ParameterizedObject,
  'backoff' | 'retryDelay',
  TopState | { running: RunningState },
  string,
  // XState drops `undefined` here, and would then demand an input; it keeps `void`.
  LoopInput | void,
  Outcome<Output>,
  LoopEvent<Output>,
  EndingMeta,
  { id: 'loop'; states: Record<TopState, {}> & { running: { states: Record<RunningState, {}> } } }
>;

/** The loop's machine, for `createActor`, `invoke` and `provide`. Its type shows only what later releases keep. */
export interface LoopMachine<Output = unknown> extends PublicMachine<Output> {
  provide(implementations: Parameters<PublicMachine<Output>['provide']>[0]): LoopMachine<Output>;
}
