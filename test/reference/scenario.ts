/** What a guardrail does with one call. */
export const PERMITS = ['allow', 'emptyString', 'null', 'nothing'] as const;
export const DENIALS = ['reason', 'throw', 'promise', 'true', 'false'] as const;
export type Ruling = (typeof PERMITS)[number] | (typeof DENIALS)[number];

/** One tool call, and what everyone who meets it does. A field that is left out takes the uneventful course. */
export interface Call {
  key: string;
  invalid?: 'unknownTool' | 'badJson' | 'badSchema';
  /** By position of the guardrail. */
  rulings?: Ruling[];
  /** The rulings once the call has been granted, since a policy can change during a pause. */
  rulingsLater?: Ruling[];
  /** Who suspends the call, and what the person says. Without an answer, the call waits for ever. */
  asks?: 'needsApproval' | 'beforeTool' | 'tool';
  answer?: 'grant' | 'edit' | 'refuse';
  beforeTool?: 'result' | 'args' | 'throw' | 'unusable';
  tool?: 'throw' | 'errorResult' | 'cancel';
  afterTool?: 'result' | 'throw' | 'unusable';
}

/** What becomes of one request. */
export type Step = {
  beforeLLM?: 'throw';
  /** A person sends a message while the model writes this reply. */
  steered?: true;
  /** As a final reply, it does not fit the output schema. */
  unfit?: true;
} & (
  | { kind: 'answer' | 'empty' | 'cutOffAnswer' | 'filtered'; tokens: number; afterLLM?: 'throw' }
  | { kind: 'calls' | 'cutOffCalls'; calls: Call[]; tokens: number; afterLLM?: 'throw' }
  | { kind: 'httpError'; status: number; retryAfterS?: number }
  | { kind: 'lostConnection' | 'cancel' }
);

export type Verdict = 'pass' | 'fail' | 'throw' | 'unusable' | 'cancel' | 'signOff' | 'refusedSignOff';

/** A run that begins with a long history. All that the run itself adds is small beside it. */
export interface Compaction {
  /** What the history's bulk is made of. Results can be hidden, and replies need a summary. */
  bulk: 'nothing' | 'results' | 'replies';
  /** It nearly fills a given window, or is over it. Or no window is given, and the server refuses that request. */
  trigger: 'full' | 'over' | number;
  /** What becomes of each call for a summary. Past the last, it succeeds. */
  summaries: ('ok' | 'empty' | 'busy' | 'forbidden' | 'tooLarge' | 'cancel' | 'hook')[];
}

export const SUMMARY_TOKENS = 4;

/** A whole run as plain data: the agent, and all that the world does to it. */
export interface Scenario {
  /** One for each request. Past the last, the model gives {@link LAST_WORD}. */
  steps: Step[];
  /** One verdict for each attempt, so their number is `maxAttempts`. Left out, there is no completion. */
  verdicts?: Verdict[];
  budget?: { maxTurns?: number; maxTokens?: number; maxToolCalls?: number; maxCost?: number; maxRepeats?: number };
  options?: { maxTurns?: number; retries?: number; toolConcurrency?: number; stream?: boolean };
  /** How many fallbacks there are. The models are named for their places, and the own one is 0. */
  fallbacks?: number;
  /** How often a run that ends on a model failure is resumed with `retry`. */
  retried?: number;
  guardrails?: number;
  /** The position of the one that is async. */
  asyncGuardrail?: number;
  /** What an input guardrail denies. */
  inputGuardrail?: 'nothing' | 'prompt' | 'steering';
  hasOutput?: boolean;
  compaction?: Compaction;
  /** Each `resume` brings one answer, rather than all. */
  answersSingly?: boolean;
  /** Each `resume` is on a new `Loop`. */
  resumesElsewhere?: boolean;
  cancelledBefore?: 'run' | 'resume';
}

/** A prompt token costs 1, and half of a reply's tokens, rounded up, are its prompt's. */
export const PRICE = { input: 1e6, output: 0 };

export const LAST_WORD: Step = { kind: 'answer', tokens: 2 };

/** What the reference model and the loop must agree on. */
export interface Ending {
  status: string;
  cause?: string;
  attempts: number;
  turns: number;
  requests: number;
  /** The model of each request. */
  models?: string;
  /** The key of each call whose tool did its work, with `*` if `beforeTool` replaced the arguments, or else `+` if a person did. */
  ran: string[];
}
