import type { AnyStateMachine } from 'xstate';
import { shape } from '../../internal/check.js';
import { each, FORBIDDEN, inWords, namesOf, plain, someTools, type Tools } from './vocabulary.js';

export function never(tool: Tools, options: { after: Tools }): AnyStateMachine {
  someTools(tool, 'rule.never: tool');
  shape({ after: someTools }, ['after'])(options, 'rule.never: options');
  const { after } = options;
  return plain.createMachine({
    id: `never ${inWords(tool)} after ${inWords(after)}`,
    description: `Never call ${inWords(tool)} once ${inWords(after)} has been called.`,
    initial: 'open',
    states: {
      open: { on: { ...each(namesOf(tool), 'open'), ...each(namesOf(after), 'closed') } },
      closed: { on: { ...each(namesOf(after), 'closed'), ...each(namesOf(tool), FORBIDDEN) } },
    },
  });
}
