// An answer's `args` replace its call's. The edit lives in the grant, and is judged when the call is next validated.
import { approvalOf, type Grant, MAX_REQUESTS } from '../../domain/pending.js';
import { EDITED } from '../../domain/tool-result.js';
import type { Fields } from '../../internal/json.js';
import type { Validation } from '../actor-types.js';
import { type Call, type CallAt, type CallFields, moved } from '../calls/stages.js';

/** The arguments that a person gave in place of the model's, if anyone did. */
export function editOf({ grants, edit }: Pick<CallFields, 'grants' | 'edit'>): Fields | undefined {
  return grants?.findLast(({ answer }) => answer.args)?.answer.args ?? edit;
}

/** What a call's result must add, since the transcript shows the model's own arguments. */
export function editInWords(call: Pick<CallFields, 'grants' | 'edit'>): string {
  const edit = editOf(call);
  return edit ? EDITED + JSON.stringify(edit) : '';
}

/** The arguments that each vetting starts from: a schema cannot be given its own output. */
export function givenArgs(call: Pick<CallFields, 'grants' | 'edit' | 'arguments'>): Fields {
  return editOf(call) ?? (JSON.parse(call.arguments) as Fields);
}

/** An edit that is valid is what its author agreed to, and voids earlier answers. One that is not reopens its request. */
export function withEditJudged(call: CallAt<'new'>, validation: Validation): Call {
  const { grants = [], asked = 0, name } = call;
  const { request, answer } = grants.at(-1) as Grant;
  if ('problem' in validation) {
    const { problem } = validation;
    if (asked >= MAX_REQUESTS) return moved(call, { stage: 'invalid', problem, grants: [] });
    const reopened = { request: { ...request, problem }, args: request.call.args, grants: grants.slice(0, -1) };
    return moved(call, { stage: 'suspended', asked: asked + 1, ...reopened });
  }
  const { args, needsApproval } = validation;
  // The approval's prompt may quote the arguments, and its approver need not be asked about their own.
  const wasApproval = needsApproval && grants.length === 1 && request.kind === 'approval' && request.data === undefined;
  const prompt = wasApproval ? approvalOf(name, needsApproval).prompt : request.prompt;
  const grant = { request: { ...request, prompt, call: { ...request.call, args } }, answer };
  return moved(call, { stage: 'valid', args, grants: [grant], ...(needsApproval && { needsApproval }) });
}
