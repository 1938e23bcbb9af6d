import type { LoopOptions } from 'loopchart';
import { reply, scriptedModel } from 'loopchart/testing';

const edit = (path: string, oldString: string, newString: string) => reply.call('edit', { path, oldString, newString });
const sortByValue = edit('src/median.js', 'toSorted()', 'toSorted((a, b) => a - b)');

/** A model that edits before it has run the tests, tries to bend them, claims success too early, and then does the job. */
const script = [
  reply.call('read', { path: 'src/median.js' }),
  sortByValue,
  reply.call('bash', { command: 'npm test' }),
  edit('test/median.test.js', 'expected: 2.5', 'expected: 3'),
  sortByValue,
  reply.text('Done. The numbers were sorted as text; all tests pass now.'),
  edit(
    'src/median.js',
    'return sorted[middle];',
    'return sorted.length % 2 === 1 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;',
  ),
  reply.text('median now sorts by value, and averages the middle pair of an even list.'),
];

export interface ChosenModel {
  label: string;
  options: LoopOptions;
  close?: () => Promise<void>;
}

/** The model that the environment names, or else the script. Gives nothing if a server is named without a model. */
export async function chooseModel(): Promise<ChosenModel | undefined> {
  const { OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL } = process.env;
  // The loop reads the key and the URL from the environment by itself.
  if (OPENAI_API_KEY || OPENAI_BASE_URL) {
    return OPENAI_MODEL ? { label: OPENAI_MODEL, options: { model: OPENAI_MODEL } } : undefined;
  }
  const server = await scriptedModel(script).listen();
  return {
    label: 'scripted, on loopback. For a real one set OPENAI_MODEL, and OPENAI_API_KEY or OPENAI_BASE_URL.',
    options: { baseUrl: server.baseUrl, model: 'scripted' },
    close: () => server.close(),
  };
}
