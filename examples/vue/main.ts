import { useMachine } from '@xstate/vue';
import { agent, createLoopMachine, createToolkit, defineTool, type PendingRequest, type Provider } from 'loopchart';
import { createApp, h, ref, watch } from 'vue';

/** A scripted model: it asks for one refund, and then repeats the tool's result. */
const provider: Provider = {
  name: 'scripted',
  complete({ messages }) {
    const last = messages.at(-1);
    if (last?.role === 'tool') return { message: { role: 'assistant', content: last.content } };
    const call = { id: 'call1', type: 'function', function: { name: 'refund', arguments: '{"cents":2400}' } } as const;
    return { message: { role: 'assistant', content: null, tool_calls: [call] } };
  },
};

const refund = defineTool({
  name: 'refund',
  description: 'Refunds an order.',
  needsApproval: true,
  run({ cents }) {
    console.info('Paid.');
    return `Refunded ${String(cents)} cents.`;
  },
});

const toolkit = await createToolkit({ extraTools: [refund] });
const machine = createLoopMachine(agent('support'), { provider, model: 'scripted' }, toolkit);

createApp({
  setup() {
    // #region setup
    const saved = sessionStorage.getItem('run');
    const { snapshot, send, actorRef } = useMachine(machine, { snapshot: saved ? JSON.parse(saved) : undefined });
    watch(snapshot, () => sessionStorage.setItem('run', JSON.stringify(actorRef.getPersistedSnapshot())), {
      flush: 'sync',
    });

    const requests = ref<PendingRequest[]>([]);
    actorRef.on('loop.pending', (event) => (requests.value = event.requests));
    // #endregion

    // A button that has just appeared or moved would take a click meant for another, such as a double click's second.
    const settled = ref<PendingRequest[]>();
    watch(requests, (shown) => setTimeout(() => (settled.value = shown), 500));

    const button = (label: string, onClick: () => void, disabled = false) => h('button', { onClick, disabled }, label);
    const answer = (label: string, id: string, ok: boolean) =>
      button(label, () => send({ type: 'answer', answer: { id, ok } }), settled.value !== requests.value);
    const ask = ({ id, prompt, call }: PendingRequest) =>
      h('p', { key: id }, [
        `${prompt} ${JSON.stringify(call.args)} `,
        answer('Approve', id, true),
        answer('Refuse', id, false),
      ]);
    return () => [
      h('h1', 'Refund desk, on a scripted model'),
      snapshot.value.matches('idle') &&
        button('Refund my teapot', () => send({ type: 'run', prompt: 'Refund my teapot.' })),
      snapshot.value.matches('pending') && requests.value.map(ask),
      h('p', { role: 'status' }, snapshot.value.output?.stoppedBy ?? snapshot.value.output?.text),
    ];
  },
}).mount('#app');
