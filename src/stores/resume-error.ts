/** Why a run, a checkpoint or an answer was refused. */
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
