import type { Message } from 'loopchart';
import { type Reply, reply, type ScriptedRequest, scriptedModel } from 'loopchart/testing';

/** A Chat Completions server, and what to call it in front of a person. */
export interface Upstream {
  label: string;
  options: { baseUrl: string; model: string; apiKey?: string };
  close?: () => Promise<void>;
}

/** Plays one refund, whatever it is asked. It goes by the transcript, so it can pick a run up after a restart. */
export function refundScript({ body }: ScriptedRequest): Reply {
  const last = (body.messages as Message[]).at(-1);
  if (last?.role !== 'tool') return reply.call('find_order', { order: '1042' });
  if (last.content.startsWith('Order')) {
    const refund = { name: 'refund', args: { order: '1042', cents: 2400 } };
    return reply.calls([refund], { text: 'I found your teapot. I will ask for a full refund.' });
  }
  const cents = /Refunded (\d+)/.exec(last.content)?.[1];
  return reply.text(cents ? `I refunded $${(Number(cents) / 100).toFixed(2)}.` : 'The refund did not go through.');
}

/** The server that the environment names, or else the script. */
export async function chooseUpstream(): Promise<Upstream> {
  const { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL: baseUrl, OPENAI_MODEL: model } = process.env;
  if (!apiKey && !baseUrl) {
    const server = await scriptedModel(refundScript).listen();
    return { label: 'Scripted model', options: { baseUrl: server.baseUrl, model: 'scripted' }, close: server.close };
  }
  if (!model)
    throw new Error('Set OPENAI_MODEL too, or unset OPENAI_API_KEY and OPENAI_BASE_URL for a scripted model.');
  return { label: model, options: { baseUrl: baseUrl || 'https://api.openai.com/v1', model, apiKey } };
}
