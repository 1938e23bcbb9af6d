import { toFault } from '../../internal/fault.js';
import { defineTool, type Tool } from '../../tools/define-tool.js';
import { REPLACEMENT_CHARACTER } from '../decode-text.js';
import { encodeLike } from '../workspace/encode-like.js';
import { usualEnding, withEndingsOf } from '../workspace/line-endings.js';
import { type LoadedFile, loadFile } from '../workspace/read-file.js';
import { saveFile } from '../workspace/save-file.js';
import { withFile } from '../workspace/with-file.js';
import { argumentsOf, FILE_PATH } from './arguments.js';

/** The `write` tool. */
export function writeTool(root: string): Tool {
  return defineTool<{ path: string; content: string }>({
    name: 'write',
    description: 'Create a text file, with any folders it needs, or replace all of one. To change a part, use edit.',
    inputSchema: argumentsOf({ path: FILE_PATH, content: { type: 'string', description: 'The whole new text.' } }),
    run: ({ path, content }, { signal }) =>
      withFile(root, path, async (location) => {
        if (path.endsWith('/')) throw new Error(`"${path}" names a folder. Give the path of a file.`);
        const old = await loadFile(location, signal).catch((error: unknown) => {
          if (toFault(error).code !== 'ENOENT') throw error;
        });
        const bytes = old ? inFormOf(old, content) : Buffer.from(content);
        await saveFile(location, bytes, signal);
        return `${old ? 'Replaced' : 'Created'} ${path} (${bytes.length} bytes).`;
      }),
  });
}

function inFormOf(old: LoadedFile, content: string): Buffer {
  if (!old.isLossless && content.includes(REPLACEMENT_CHARACTER)) {
    throw new Error(
      `The file is not valid UTF-8, and writing ${REPLACEMENT_CHARACTER} back would destroy the characters that it ` +
        'stands for. Convert the file to UTF-8 first.',
    );
  }
  if (old.text.includes('\0')) return Buffer.from(content);
  const text = encodeLike(old.bytes, '').length > 0 ? content.replace(/^\uFEFF/, '') : content;
  const usual = usualEnding(old.text);
  return encodeLike(old.bytes, usual ? withEndingsOf(old.text, text, usual) : text);
}
