export type { AgentUnderTest } from './agent-under-test.js';
export { type BacktestOptions, backtest } from './backtest/backtest.js';
export type { BacktestDenial } from './backtest/rehearsal.js';
export type { PastRun } from './backtest/sources.js';
export { historyFault } from './chat-history.js';
export { type Coverage, type CoverageItem, type CoverageTally, pathCoverage } from './coverage/path-coverage.js';
export { ExplorationError } from './explore/exploration-error.js';
export { type Exploration, explore } from './explore/explore.js';
export type { ExploreOptions } from './explore/options.js';
export { replay } from './explore/replay.js';
export type { Invariant, Trace, TraceRecorder, TraceStep } from './invariants/index.js';
export { assertInvariants, formatTrace, InvariantError, readTraces, traceRecorder } from './invariants/index.js';
export type { ScriptedServer } from './loopback.js';
export { loopPaths } from './paths/loop-paths.js';
export type {
  LoopPath,
  LoopPathsOptions,
  PathCommand,
  PathDriver,
  PathRunOptions,
  PathStep,
  RealPart,
} from './paths/types.js';
export { ProofError } from './prove/proof-error.js';
export { type Proof, prove } from './prove/prove.js';
export type { ProofSettings } from './prove/settings.js';
export type {
  CallsMade,
  RecordedResult,
  RecordedRun,
  RecordedVerdict,
  RunCue,
  RunMoment,
} from './replay-run/recorded-run.js';
export { type ReplayedRun, replayRun } from './replay-run/replay-run.js';
export type { MessageReply, Reply, ScriptedCall, ScriptedRequest, ScriptedUsage } from './reply.js';
export { reply } from './reply.js';
export type { SampleCall } from './sample-calls.js';
export { type Script, type ScriptedModel, scriptedModel } from './scripted-model.js';
export { type StoreAbility, type StoreCheck, storeContract } from './store-contract.js';
export type { Mishap, Scenario } from './world/scenario.js';
