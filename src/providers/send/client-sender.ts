import type { AzureOpenAI, OpenAI } from 'openai';
import type { Endpoint } from '../endpoint.js';
import type { OpenAIClient } from './client.js';
import { mergeHeaders } from './post.js';
import { postWith, SDK_OPTIONS } from './sdk.js';
import type { Send, Sender } from './sender.js';

/** Posts with a copy of the caller's client, which is left as it was. */
export function clientSender(endpoint: Endpoint, client: OpenAIClient, path: string): Sender {
  const { apiVersion, deploymentName } = client as Partial<AzureOpenAI>;
  const headers = mergeHeaders(endpoint.headers ?? {});
  let copy: OpenAI | undefined;
  let key = client.apiKey;
  const send: Send = async (text, signal) => {
    // `withOptions` forgets what is Azure's own.
    const azure = apiVersion && { apiVersion, deployment: deploymentName };
    if (!copy || key !== client.apiKey) {
      copy = (client as OpenAI).withOptions({ ...SDK_OPTIONS, ...azure });
      copy.apiKey = key = client.apiKey;
    }
    const sending = copy;
    // Azure's client reads the model from the body, to name the deployment in the path.
    const request = azure
      ? { body: JSON.parse(text) as unknown, headers: endpoint.headers ?? {} }
      : { body: text, headers };
    try {
      return await postWith(sending, path, request, { endpoint, signal });
    } finally {
      endpoint.latestKey = sending.apiKey ?? undefined;
    }
  };
  return () => send;
}
