import { createMachine } from 'xstate';

export const release = createMachine({
  id: 'release',
  initial: 'untested',
  states: {
    untested: { on: { edit: 'untested', 'test.done': 'tested' } },
    tested: { on: { edit: 'untested', deploy: 'tested', 'deploy.done': 'live' } },
    live: { tags: 'mayFinish' },
  },
});
