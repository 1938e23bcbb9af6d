import { aBoolean, anIntegerFrom, aString, listOf, oneOf, shape, someText } from '../internal/check.js';
import { isRecord } from '../internal/json.js';
import type { Budget } from '../machines/budgets/context.js';
import type { Style } from '../providers/styles.js';

const FORMAT = 'loopchart.settings';
const VERSION = 1;

/** What a run was started with, and so what it is resumed with. Paths are absolute. The key is never among them. */
export interface Settings {
  /** The start of the task, for listings. */
  title: string;
  folder: string;
  model: string;
  style: Style;
  baseUrl: string;
  /** Whether `--base-url` named the server, rather than the environment. */
  isUrlFromFlag: boolean;
  verify?: string;
  maxAttempts?: number;
  agentFile?: string;
  mcpFile?: string;
  deny: string[];
  yes: boolean;
  budget: Pick<Budget, 'maxTurns' | 'maxTokens' | 'maxToolCalls' | 'maxWallMs'>;
}

const aCount = anIntegerFrom(0);
const someSettings = shape(
  {
    title: aString,
    folder: someText,
    model: someText,
    style: oneOf(['openai', 'responses', 'anthropic'] satisfies Style[]),
    baseUrl: someText,
    isUrlFromFlag: aBoolean,
    verify: someText,
    maxAttempts: aCount,
    agentFile: someText,
    mcpFile: someText,
    deny: listOf(someText),
    yes: aBoolean,
    budget: shape({ maxTurns: aCount, maxTokens: aCount, maxToolCalls: aCount, maxWallMs: aCount }),
  },
  ['title', 'folder', 'model', 'style', 'baseUrl', 'isUrlFromFlag', 'deny', 'yes', 'budget'],
);

export function settingsToText(settings: Settings): string {
  return `${JSON.stringify({ format: FORMAT, version: VERSION, ...settings }, null, 2)}\n`;
}

export function toSettings(saved: unknown): Settings {
  const { format, version, ...settings } = isRecord(saved) ? saved : {};
  if (format !== FORMAT) throw new Error(`its format is not "${FORMAT}".`);
  anIntegerFrom(1)(version, 'version');
  if (version !== VERSION) {
    throw new Error(
      `it has the newer version ${Number(version)}, and this loopchart reads ${VERSION}; upgrade loopchart.`,
    );
  }
  someSettings(settings, 'settings');
  return settings as unknown as Settings;
}
