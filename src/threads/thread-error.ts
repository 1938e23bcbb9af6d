/**
 * Why a thread refused a message, or could not wait for its outcome.
 *
 * - `busy`: A run is under way, and `whenBusy` is `'reject'`. The message was not saved.
 * - `tooLarge`: The message is longer than `maxMessageChars`.
 * - `deleted`: The thread was deleted while your call waited.
 * - `store`: The store failed. The message may have been saved, so send it again with the same `id`.
 */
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
