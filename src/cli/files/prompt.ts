import { basename, extname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { abortable } from '../../internal/abortable.js';
import type { Prompt, PromptPart } from '../../transcript/prompt.js';
import { UsageError } from '../exit.js';
import { decode, readBytes } from './read.js';

const MEDIA: Record<string, { type: 'image' | 'audio' | 'file'; mimeType: string }> = {
  '.png': { type: 'image', mimeType: 'image/png' },
  '.jpg': { type: 'image', mimeType: 'image/jpeg' },
  '.jpeg': { type: 'image', mimeType: 'image/jpeg' },
  '.gif': { type: 'image', mimeType: 'image/gif' },
  '.webp': { type: 'image', mimeType: 'image/webp' },
  '.pdf': { type: 'file', mimeType: 'application/pdf' },
  '.wav': { type: 'audio', mimeType: 'audio/wav' },
  '.mp3': { type: 'audio', mimeType: 'audio/mpeg' },
};

export function isPiped(operand: string | undefined): boolean {
  return operand === '-' || (operand === undefined && !process.stdin.isTTY);
}

export async function readTask(operand: string | undefined, signal: AbortSignal): Promise<string> {
  const task = isPiped(operand) ? decode(await abortable(buffer(process.stdin), signal), 'Standard input') : operand;
  if (task?.trim()) return task.trim();
  throw new UsageError('There is no task; give one, as in loopchart run "Fix the failing test", or pipe it in.');
}

export function promptOf(task: string, attachments: string[] = []): Prompt {
  return attachments.length === 0 ? task : [{ type: 'text', text: task }, ...attachments.map(partOf)];
}

function partOf(path: string): PromptPart {
  const bytes = readBytes(path);
  if (bytes.length === 0) throw new UsageError(`${path} is empty, so there is nothing to attach.`);
  const media = MEDIA[extname(path).toLowerCase()];
  if (media) return { ...media, name: basename(path), data: bytes.toString('base64') };
  // As text, which every server takes.
  const text = decode(bytes, path, `attach text, or one of: ${Object.keys(MEDIA).join(' ')}`);
  return { type: 'text', text: `The attached file ${path}:\n\n${text}` };
}
