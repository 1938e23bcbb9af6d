import type { Fields } from '../../internal/json.js';
import { scalar } from './fragment.js';

/** How a choice ended, and the server's word for it. */
export interface Ending {
  kind: 'stop' | 'length' | 'contentFilter' | 'failure';
  reason: string;
}

const KINDS: [Ending['kind'], RegExp][] = [
  ['length', /length|max_\w*tokens|token_limit|context_window/i],
  ['contentFilter', /filter|safety|refusal|recitation|prohibited|blocklist|sensitive|spii|guardrail/i],
  ['failure', /error|fail|abort|cancel|malformed|insufficient|timeout|unexpected/i],
  ['stop', /^(stop\w*|end(_turn)?|eo[st](_token)?|tool_(calls?|use)|function_call|completed?|finished|normal)$/i],
];

export function readEnding(choice: Fields): Ending | undefined {
  // A router may say "stop" or "tool_calls" whatever the model behind it said.
  const native = scalar(choice.native_finish_reason);
  const nativeKind = kindOf(native) ?? 'stop';
  if (nativeKind !== 'stop') return { kind: nativeKind, reason: native };
  const reason = scalar(choice.finish_reason);
  // A word that is not known to mean success must not end in `done`.
  return reason === '' ? undefined : { kind: kindOf(reason) ?? 'failure', reason };
}

/** What a server's word says of the ending, if the word is known. */
export function kindOf(reason: string): Ending['kind'] | undefined {
  return reason === '' ? undefined : KINDS.find(([, words]) => words.test(reason))?.[0];
}
