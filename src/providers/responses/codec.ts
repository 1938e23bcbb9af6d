import type { Codec } from '../protocol.js';
import { ResponsesReader } from './reader.js';
import { responsesBody } from './request.js';

export const codec: Codec = {
  encode: (request, { requestParams }) => JSON.stringify(responsesBody(request, requestParams)),
  Reader: ResponsesReader,
};
