export { allTodosDone } from '../verifiers/all-todos-done.js';
export { Agent, agent } from './agent.js';
export { guardedHooks } from './guarded-hooks.js';
export { harness, loopUnsupported } from './harness.js';
export { Loop } from './loop.js';
export { runGated } from './run-gated.js';
