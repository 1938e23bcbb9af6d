import { assertEvent } from 'xstate';
import { GRACE_MS } from '../../stores/in-time.js';
import { policyIn } from '../scope.js';
import { stopOnFault } from '../stopping/actions.js';
import { act, applyOn } from '../update.js';

export const savingActions = {
  recordSave: act(({ event, enqueue }) => {
    assertEvent(event, 'saved');
    enqueue.assign({ savedRevision: event.revision, seq: event.seq });
  }),
  hurryStore: act(({ context, enqueue }) => {
    if (!policyIn(context).shape.isDurable) return;
    const error = { name: 'Error', message: `it gave no answer within ${GRACE_MS} ms of the run being stopped` };
    enqueue.raise({ type: 'saveFailed', error }, { delay: GRACE_MS });
  }),
  stopOnStoreFault: applyOn('saveFailed', (_, { error }) => stopOnFault('store', error)),
};
