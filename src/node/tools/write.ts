import { toFault } from '../../internal/fault.js';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { encodeLike } from '../workspace/encode-like.js';
import { endingsOf, noteOnEndings, withEndingsOf } from '../workspace/line-endings.js';
import { type LoadedFile, loadFile } from '../workspace/read-file.js';
import { saveFile } from '../workspace/save-file.js';
import { withFile } from '../workspace/with-file.js';
import { argumentsOf, checkWholeCharacters, FILE_PATH } from './arguments.js';

/** The `write` tool. */
export function writeTool(root: string): Tool {
  return defineTool<{ path: string; content: string }>({
    name: 'write',
    description: 'Create a text file, with any folders it needs, or replace all of one. To change a part, use edit.',
    inputSchema: argumentsOf({ path: FILE_PATH, content: { type: 'string', description: 'The whole new text.' } }),
    run: ({ path, content }, { signal }) =>
      withFile(root, path, async (location) => {
        if (path.endsWith('/')) throw new Error(`"${path}" names a folder. Give the path of a file.`);
        checkWholeCharacters({ content });
        const old = await loadFile(location, signal).catch((error: unknown) => {
          if (toFault(error).code !== 'ENOENT') throw error;
        });
        const { bytes, notes } = old ? inFormOf(old, content) : { bytes: Buffer.from(content), notes: [] };
        await saveFile(location, bytes, signal);
        return [`${old ? 'Replaced' : 'Created'} ${path} (${bytes.length} bytes).`, ...notes].join(' ');
      }),
  });
}

function inFormOf(old: LoadedFile, content: string): { bytes: Buffer; notes: string[] } {
  if (old.text.includes('\0')) {
    return {
      bytes: Buffer.from(content),
      notes: ['It was binary, or text in UTF-32 or unmarked UTF-16, and is now UTF-8.'],
    };
  }
  // ASCII is the same in Latin-1 and its kin, so it is safe without knowing which of them the file is in.
  if (!old.isLossless && /\P{ASCII}/u.test(content)) {
    throw new Error(
      `The file is not valid ${old.encoding}, so writing characters outside ASCII would change its encoding. ` +
        `Convert the file to ${old.encoding} first, or change it with another tool.`,
    );
  }
  const hasMark = encodeLike(old.bytes, '').length > 0;
  const text = hasMark ? content.replace(/^\uFEFF/, '') : content;
  const endings = endingsOf(old.text);
  const lost = old.isLossless ? [] : [`It held bytes that were not valid ${old.encoding}, and now holds only ASCII.`];
  return {
    bytes: encodeLike(old.bytes, withEndingsOf(old.text, text, endings)),
    notes: [...lost, ...noteOnEndings(text, endings)],
  };
}
