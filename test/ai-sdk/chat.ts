import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { agent, createToolkit, memoryStore } from 'loopchart';
import { chatHandler } from 'loopchart/ai-sdk';
import { scriptedModel } from 'loopchart/testing';
import { onTestFinished, vi } from 'vitest';
import { tool } from '../support/loop.js';

export const API = 'http://chat.invalid/api/chat';
export const userSays = (text, id = 'm1') => ({ id, role: 'user', parts: [{ type: 'text', text }] });

/** A handler on a scripted model, whose `refund` needs an approval and is recorded in `refunded`. */
export async function serve(script, { version = 7, spec = {}, options = {}, tools = [], handling = {} } = {}) {
  const model = scriptedModel(script);
  onTestFinished(model.assertDone);
  const refunded = [];
  const refund = tool('refund', (args) => ({ refunds: refunded.push(args) }), { needsApproval: true });
  const toolkit = await createToolkit({ builtins: false, extraTools: [refund, tool('look', () => 'Found'), ...tools] });
  const all = { ...model.options, toolkit, store: memoryStore(), ...options };
  const threadOf = (id = 'c', more = {}) => agent('support', spec).thread(id, { ...all, ...more });
  const handler = chatHandler((_, id) => threadOf(id), { clientVersion: version, ...handling });
  const fetch = (url, init?) => handler(new Request(url, init));
  const post = (body, headers = { 'content-type': 'application/json' }) =>
    fetch(API, { method: 'POST', headers, body: typeof body === 'string' ? body : JSON.stringify(body) });
  const stored = async () => (await fetch(`${API}/c/messages`)).json();
  const page = async () => chatOf(version === 7 ? ai7 : ai6, fetch, await stored());
  return { model, refunded, threadOf, fetch, post, stored, page };
}

/** The AI SDK's own client, which is all of `useChat` but React. */
function chatOf(ai, fetch, messages) {
  const state = {
    status: 'ready',
    messages,
    snapshot: (value) => structuredClone(value),
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    replaceMessage: (at, message) => (state.messages[at] = structuredClone(message)),
  };
  return new ai.AbstractChat({
    id: 'c',
    state,
    transport: new ai.DefaultChatTransport({ api: API, fetch }),
    sendAutomaticallyWhen: ai.lastAssistantMessageIsCompleteWithApprovalResponses,
  });
}

/** A message in a few words for each part. */
export const gist = ({ parts }) =>
  parts.flatMap(({ type, text, state, data }) => {
    if (type === 'step-start' || type === 'data-request') return [];
    if (type === 'text') return text;
    if (type === 'reasoning') return `(${text})`;
    return `${type.replace(/^\w+-/, '')} ${state ?? data.state ?? data.status ?? data.ok ?? data.reason ?? ''}`.trim();
  });

export const until = (holds) => vi.waitUntil(holds, { interval: 2, timeout: 20_000 });

/** Answers each open approval, and waits until the page has sent the answers and read the response. */
export async function answer(chat, approved, reason?) {
  const asked = chat.lastMessage.parts.filter(({ state }) => state === 'approval-requested');
  const before = JSON.stringify(chat.lastMessage.parts.filter(({ type }) => type.startsWith('data-')));
  for (const { approval } of asked) await chat.addToolApprovalResponse({ id: approval.id, approved, reason });
  const hasNews = () =>
    JSON.stringify(chat.lastMessage.parts.filter(({ type }) => type.startsWith('data-'))) !== before;
  await until(() => chat.status === 'error' || (hasNews() && chat.status === 'ready'));
}
