import { agent } from 'loopchart';

const scripted = { choices: [{ message: { role: 'assistant', content: 'Hello.' }, finish_reason: 'stop' }] };
const options = { baseUrl: 'http://127.0.0.1:9/v1', model: 'scripted', fetch: async () => Response.json(scripted) };

export default {
  async test() {
    const { status, stoppedBy } = await agent('greeter').run('Greet me.', options);
    if (status !== 'done') throw new Error(stoppedBy);
  },
};
