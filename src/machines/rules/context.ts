import type { Ruling } from '../../rules/consult.js';
import type { ToolDeclaration } from '../../transcript/message.js';
import type { LoopContext } from '../context.js';
import { policyIn } from '../scope.js';

/** Nothing here is stored. A run that resumes has its rules read the log again, so a rule that is new applies too. */
export interface RulesContext {
  /** The latest ruling, and how many entries of the log it took in. Absent until the first, and without rules. */
  rules?: Omit<Ruling, 'changes' | 'call'> & { read: number };
}

/** The tools that the model is shown. */
export function toolsOfPhase(context: LoopContext): ToolDeclaration[] {
  const [{ tools }, shown] = [policyIn(context), context.rules?.tools];
  return shown ? tools.filter((tool) => shown.includes(tool.function.name)) : tools;
}
