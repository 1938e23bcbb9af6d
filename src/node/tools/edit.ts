import { defineTool, type Tool } from '../../tools/define-tool.js';
import { encodeLike } from '../workspace/encode-like.js';
import { endingsOf, findAll, noteOnEndings, type Span, withEndingsOf } from '../workspace/line-endings.js';
import { BinaryFileError, type LoadedFile, loadFile, MAX_LOADED_BYTES } from '../workspace/read-file.js';
import { saveFile } from '../workspace/save-file.js';
import { withFile } from '../workspace/with-file.js';
import { argumentsOf, checkWholeCharacters, FILE_PATH } from './arguments.js';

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
        checkWholeCharacters({ oldString, newString });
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
        const endings = endingsOf(file.text);
        const { text, count } = replaceSpans(file.text, spans, (old) => withEndingsOf(old, newString, endings));
        if (text === file.text) {
          throw new Error('Nothing would change, since a file keeps its line endings. Convert them with another tool.');
        }
        await saveFile(location, encodeLike(file.bytes, text), signal);
        const report = `Replaced ${count} ${count === 1 ? 'occurrence' : 'occurrences'} in ${path}.`;
        return [report, ...noteOnEndings(newString, endings)].join(' ');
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

function replaceSpans(
  original: string,
  spans: Span[],
  change: (old: string) => string,
): { text: string; count: number } {
  let text = '';
  let position = 0;
  let count = 0;
  for (const { start, end } of spans) {
    if (start < position) continue;
    text += original.slice(position, start);
    text += change(original.slice(start, end));
    position = end;
    count++;
  }
  return { text: text + original.slice(position), count };
}
