/** Why a thread refused a message, or could not wait for its outcome. */
export type ThreadErrorCode = 'busy' | 'tooLarge' | 'deleted' | 'store';

/** A thread's own failure. What a resume would refuse, such as an unknown request, is a `ResumeError`. */
export class ThreadError extends Error {
  override readonly name: string = 'ThreadError';
  readonly code: ThreadErrorCode;

  constructor(code: ThreadErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
