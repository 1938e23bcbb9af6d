import type { Codec } from '../protocol.js';
import { MessagesReader } from './reader.js';
import { messagesBody } from './request.js';

export const codec: Codec = {
  encode: (request, { requestParams }) => JSON.stringify(messagesBody(request, requestParams)),
  Reader: MessagesReader,
};
