import { defineTool, type Tool } from '../../tools/define-tool.js';
import { encodeLike } from '../workspace/encode-like.js';
import { findAll, type Span, usualEnding, withEndingsOf } from '../workspace/line-endings.js';
import { BinaryFileError, type LoadedFile, loadFile, MAX_LOADED_BYTES } from '../workspace/read-file.js';
import { saveFile } from '../workspace/save-file.js';
import { withFile } from '../workspace/with-file.js';
import { argumentsOf, FILE_PATH } from './arguments.js';

const LONE_SURROGATE = /\p{Surrogate}/u;

/** The `edit` tool. */
export function editTool(root: string): Tool {
  return defineTool<{ path: string; oldString: string; newString: string; replaceAll?: boolean }>({
    name: 'edit',
    description: 'Replace exact text in a file. The text must occur once, unless replaceAll is set.',
    inputSchema: argumentsOf(
      {
        path: FILE_PATH,
        oldString: { type: 'string', minLength: 1, description: 'The text to find, without line numbers.' },
        newString: { type: 'string', description: 'The text to put in its place.' },
      },
      { replaceAll: { type: 'boolean', description: 'Replace every occurrence.' } },
    ),
    run: ({ path, oldString, newString, replaceAll = false }, { signal }) =>
      withFile(root, path, async (location) => {
        if (oldString === newString) throw new Error('oldString and newString are the same; change one.');
        if (LONE_SURROGATE.test(oldString)) throw new Error('oldString holds half a character; give all of it.');
        const file = await loadFile(location, signal);
        checkEditable(file);

        const spans = findAll(file.text, oldString);
        if (spans.length === 0) {
          throw new Error(`oldString is not in "${path}". Read the file, and copy the text exactly, spaces included.`);
        }
        if (spans.length > 1 && !replaceAll) {
          throw new Error(
            `oldString occurs ${spans.length} times in "${path}". Add text around it, or set replaceAll.`,
          );
        }
        const { text, count } = replaceSpans(file.text, spans, newString);
        await saveFile(location, encodeLike(file.bytes, text), signal);
        return `Replaced ${count} ${count === 1 ? 'occurrence' : 'occurrences'} in ${path}.`;
      }),
  });
}

function checkEditable({ text, isWhole, isLossless, encoding }: LoadedFile): void {
  if (text.includes('\0')) throw new BinaryFileError();
  if (!isWhole) throw new Error(`The file is over ${MAX_LOADED_BYTES / 1e6} MB. Change it with another tool.`);
  if (!isLossless) {
    throw new Error(`The file is not valid ${encoding}, so an edit would corrupt it. Convert it first.`);
  }
}

function replaceSpans(original: string, spans: Span[], replacement: string): { text: string; count: number } {
  const usual = usualEnding(original);
  let text = '';
  let position = 0;
  let count = 0;
  for (const { start, end } of spans) {
    if (start < position) continue;
    text += original.slice(position, start);
    text += usual ? withEndingsOf(original.slice(start, end), replacement, usual) : replacement;
    position = end;
    count++;
  }
  return { text: text + original.slice(position), count };
}
