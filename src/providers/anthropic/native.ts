import { isRecord } from '../../internal/json.js';
import type { Message } from '../../transcript/message.js';
import type { Layout } from './layout.js';

/** A reply's `native` data. Version 1 was the layout alone, as a bare list. */
export interface MessagesNative {
  version: 2;
  layout: Layout;
  /** The results that this reply was the first to see as errors. A later run must mark them too, and is not told. */
  failed?: string[];
  binding?: Binding;
}

/** What a reply's thinking was signed behind, as digests. */
export interface Binding {
  /** The system prompt, the tools and every earlier message, but for their thinking. */
  prefix: string;
  /** The last thinking block of the request, if it had any. */
  after?: string;
  /** The reply's own text and calls, which precede any thinking between them. */
  reply: string;
}

const NOTHING: MessagesNative = { version: 2, layout: [] };

export function nativeOf(message: Message): MessagesNative {
  const data = message.role === 'assistant' ? message.native?.data : undefined;
  if (Array.isArray(data)) return { version: 2, layout: data as Layout };
  return isRecord(data) && data.version === 2 ? (data as unknown as MessagesNative) : NOTHING;
}
