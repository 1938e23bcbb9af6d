import { type Answer, NO_ARGUMENTS } from '../domain/pending.js';
import { isRecord, toJson } from '../internal/json.js';
import { scrub } from '../internal/secrets.js';
import type { SavedRun } from '../machines/saving/to-checkpoint.js';
import { ResumeError } from '../stores/resume-error.js';
import { validateCall } from '../tools/execute.js';
import type { Assembly } from './assemble.js';

/**
 * Refuses an answer whose `args` its tool would not take, before anything has happened. A member's tools are not known
 * here, so its chart leaves such a request open, with the `problem`.
 */
export async function checkEdits(
  { policy, services }: Assembly,
  { calls, signOff }: Pick<SavedRun, 'calls' | 'signOff'>,
  answers: readonly Answer[] | undefined,
): Promise<void> {
  const refuse = (id: string, why: string): never => {
    const message = `The answer to "${id}" was not taken, and the request stays open. ${scrub(why, policy.secrets)}`;
    throw new ResumeError('invalidArgs', message);
  };
  for (const answer of Array.isArray(answers) ? (answers as Answer[]) : []) {
    if (!answer?.ok || !isRecord(answer.args)) continue;
    if (answer.id === signOff?.id) refuse(answer.id, NO_ARGUMENTS);
    const call = Object.values(calls).find((each) => each.progress === 'suspended' && each.request.id === answer.id);
    if (!call || call.member?.requests.some(({ id }) => id === answer.id)) continue;
    const checked = await validateCall(services.toolkit, call.name, toJson(answer.args));
    if (!checked.ok) refuse(answer.id, checked.problem);
  }
}
