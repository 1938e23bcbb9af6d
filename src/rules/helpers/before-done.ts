import type { AnyStateMachine } from 'xstate';
import { shape } from '../../internal/check.js';
import { doneOf } from '../events.js';
import { MAY_FINISH } from '../rule.js';
import { each, inWords, namesOf, plain, someTools, type Tools } from './vocabulary.js';

export function beforeDone(tool: Tools, options: { after?: Tools } = {}): AnyStateMachine {
  someTools(tool, 'rule.beforeDone: tool');
  shape({ after: someTools })(options, 'rule.beforeDone: options');
  const { after } = options;
  const since = after ? ` after the last ${inWords(after)}` : '';
  return plain.createMachine({
    id: `${inWords(tool)} before done`,
    description: `Before the work ends, ${inWords(tool)} must succeed${since}.`,
    initial: after ? 'settled' : 'owed',
    states: {
      owed: { on: { ...each(namesOf(after), 'owed'), ...each(namesOf(tool).map(doneOf), 'settled') } },
      settled: { tags: MAY_FINISH, on: each(namesOf(after), 'owed') },
    },
  });
}
