export { type LoopActivitiesOptions, loopActivities } from './activities.js';
export { answerRequest, outcomeOf, stateOf, steerRun } from './client.js';
export type { LoopWorkflowInput, LoopWorkflowResult, LoopWorkflowState } from './contract.js';
