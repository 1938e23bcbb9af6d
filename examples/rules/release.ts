import { agent, rule } from 'loopchart';
import { createMachine } from 'xstate';

// #region release
export const release = createMachine({
  id: 'release',
  initial: 'untested',
  states: {
    untested: { on: { edit: 'untested', 'test.done': 'tested' } },
    tested: { on: { edit: 'untested', deploy: 'tested', 'deploy.done': 'live' } },
    live: { tags: 'mayFinish' },
  },
});

export const releaser = agent('releaser', { rules: [release, rule.atMost('deploy', 1)] });
// #endregion
