import { agent, createToolkit } from 'loopchart';
import { tool } from '../support/loop.js';

const isThought = (block) => block.type === 'thinking';
const unmarked = (value) => JSON.stringify(value, (key, item) => (key === 'cache_control' ? undefined : item));

/**
 * A scripted Claude that thinks in each reply, and refuses a signature behind another prefix or after a gap in the chain.
 * It calls the tool that the last prompt names, and otherwise answers.
 */
export function signingClaude(model = 'claude-opus-5-5') {
  const signed = new Map();
  const bodies = [];
  const standing = ({ system, tools }, messages) => ({
    prefix: unmarked([system, tools, messages.map(({ content }) => content.filter((block) => !isThought(block)))]),
    after: messages.flatMap(({ content }) => content.filter(isThought)).at(-1)?.signature,
  });
  const fetch = async (_, init) => {
    const body = JSON.parse(init.body);
    bodies.push(body);
    for (const [at, { content }] of body.messages.entries()) {
      const made = signed.get(content.find(isThought)?.signature);
      const { prefix, after } = standing(body, body.messages.slice(0, at));
      if (made && model.endsWith('5-5') && (made.prefix !== prefix || (after && made.after !== after))) {
        return Response.json(
          { error: { message: 'The block is bound to a different conversation.' } },
          { status: 400 },
        );
      }
    }
    const signature = `s${signed.size + 1}`;
    signed.set(signature, standing(body, body.messages));
    const name = /^Call (\w+)/.exec(body.messages.at(-1).content.at(-1).text ?? '')?.[1];
    const deed = name ? { type: 'tool_use', id: `id_${signature}`, name, input: {} } : { type: 'text', text: 'Fine.' };
    const content = [{ type: 'thinking', thinking: '', signature }, deed];
    return Response.json({ content, stop_reason: name ? 'tool_use' : 'end_turn' });
  };
  const look = tool('look', () => 'seven');
  const broken = tool('broken', () => Promise.reject(new Error('no')));

  /** One run, which must end `done`. It gives the log, and the signatures in the last request. */
  return async (prompt, history = [], { tools = [look, broken], ...options } = {}) => {
    const toolkit = await createToolkit({ builtins: false, extraTools: tools });
    const base = { style: 'anthropic' as const, baseUrl: 'http://scripted.invalid', model, systemPrompt: 'A', fetch };
    const outcome = await agent('worker', {})
      .loop({ ...base, ...options }, toolkit)
      .run(prompt, { history });
    if (outcome.status !== 'done') throw new Error(outcome.stoppedBy);
    const body = bodies.at(-1);
    const sent = body.messages.flatMap(({ content }) => content.filter(isThought)).map((block) => block.signature);
    return { log: JSON.parse(JSON.stringify(outcome.result.messages)), sent, body };
  };
}
