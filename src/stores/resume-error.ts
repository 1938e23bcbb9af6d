/**
 * Why a run, a checkpoint or an answer was refused.
 *
 * - `corrupt`: The checkpoint, stored run or thread is damaged, or is not one that loopchart wrote.
 * - `newerVersion`: A newer version of loopchart wrote the checkpoint, stored run or thread. Upgrade to read it.
 * - `otherAgent`: The checkpoint, stored run or thread belongs to an agent with another name.
 * - `unknownRun`: The store has no run with that id.
 * - `runExists`: The store already has a run with the id that was given for a new run or for a thread.
 * - `unknownRequest`: An answer names a request that does not exist, or that is already closed.
 * - `invalidArgs`: An answer's `args` do not fit the tool's schema. The request stays open.
 */
export type ResumeErrorCode =
  'corrupt' | 'newerVersion' | 'otherAgent' | 'unknownRun' | 'runExists' | 'unknownRequest' | 'invalidArgs';

/** A refusal to start or resume a run. Nothing has been written, and no request made. */
export class ResumeError extends Error {
  override readonly name: string = 'ResumeError';
  readonly code: ResumeErrorCode;

  constructor(code: ResumeErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}
