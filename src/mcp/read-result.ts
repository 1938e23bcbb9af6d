import type { ToolResult } from '../domain/tool-result.js';
import { defined, type Fields, fieldsOf, isRecord } from '../internal/json.js';
import { describe } from '../internal/text.js';
import { mediaPart } from '../node/media.js';
import type { PromptPart } from '../transcript/prompt.js';

/** A block that is no text is named in `output`, and kept whole in `metadata.content`. The model gets images and files. */
export function readResult({ content, structuredContent, isError }: Fields): ToolResult {
  const blocks = [content ?? []]
    .flat()
    .map((block): Fields => (isRecord(block) ? block : { type: 'text', text: block }));
  const others = blocks.filter(({ type }) => type !== 'text');
  const lines = blocks.map(wordBlock);
  // Servers are asked to repeat structured content as text, and not all do.
  if (structuredContent != null && others.length === blocks.length) lines.push(JSON.stringify(structuredContent));
  const metadata = defined({ content: others.length > 0 ? others : undefined, structuredContent });
  const parts = others.flatMap((block) => partOf(block) ?? []);
  return {
    output: lines.join('\n') || (isError ? 'The tool failed, and did not say why.' : 'The tool gave no output.'),
    isError: Boolean(isError),
    ...(Object.keys(metadata).length > 0 && { metadata }),
    ...(parts.length > 0 && { parts }),
  };
}

function wordBlock(block: Fields): string {
  switch (block.type) {
    case 'text':
      return typeof block.text === 'string' ? block.text : JSON.stringify(block.text ?? null);
    case 'image':
    case 'audio':
      return note(block.type, block.mimeType, sizeOf(block.data, block));
    case 'resource_link':
      return note('link', block.uri, block.name, block.description);
    case 'resource': {
      const { uri, mimeType, text, blob } = fieldsOf(block.resource);
      if (typeof text === 'string') return `${note('resource', uri, mimeType)}\n${text}`;
      return note('resource', uri, mimeType, sizeOf(blob, block));
    }
    default:
      return note('unknown content', describe(block.type), 'not shown');
  }
}

function note(kind: string, ...details: unknown[]): string {
  return `[${kind}: ${details.filter((detail) => typeof detail === 'string').join(', ')}]`;
}

function sizeOf(base64: unknown, block: Fields): string {
  const bytes = typeof base64 === 'string' ? Buffer.byteLength(base64, 'base64') : 0;
  return `${bytes} bytes${partOf(block) ? '' : ', not shown'}`;
}

function partOf(block: Fields): PromptPart | undefined {
  const { data, blob } = block.type === 'resource' && isRecord(block.resource) ? block.resource : block;
  const base64 = data ?? blob;
  return typeof base64 === 'string' ? mediaPart(Buffer.from(base64, 'base64')) : undefined;
}
