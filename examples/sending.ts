import assert from 'node:assert/strict';
import { agent } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';
import { AzureOpenAI } from 'openai';
import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici';

// A scripted model, so that this file runs offline.
const { options } = scriptedModel([reply.text('Hello.'), reply.text('Hello from Azure.')]);
const { fetch, apiKey } = options;
const endpoint = 'http://scripted.invalid';

// #region proxy
setGlobalDispatcher(new EnvHttpProxyAgent());
// #endregion

// #region client
const greeter = agent('greeter');
const plain = await greeter.loop({ ...options, transport: 'fetch' }).run('Say hello.');

const client = new AzureOpenAI({ endpoint, apiKey, apiVersion: '2024-10-21', fetch });
const azure = await greeter.loop({ client, model: 'my-deployment' }).run('Say hello.');
// #endregion

assert.equal(plain.text, 'Hello.');
assert.equal(azure.text, 'Hello from Azure.');
