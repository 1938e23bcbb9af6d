import type { Codec } from '../protocol.js';
import { ResponsesReader } from './reader.js';
import { responsesBody } from './request.js';

export const codec: Codec = {
  encode: (request, { requestParams }) => JSON.stringify(responsesBody(request, requestParams)),
  createReader: (options, { requestParams }) => new ResponsesReader(options, requestParams?.max_output_tokens),
};
