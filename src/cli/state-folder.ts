import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { attempt } from '../internal/attempt.js';
import { messageOf, toFault } from '../internal/fault.js';
import type { SqliteStore } from '../stores/sqlite/index.js';
import type { StoredRun } from '../stores/store.js';
import { UsageError } from './exit.js';
import { readConfig } from './files/config.js';
import { type Settings, settingsToText, toSettings } from './settings.js';

type Listed = StoredRun & Partial<Pick<Settings, 'folder' | 'title'>>;

/** Where runs are kept: `runs.db`, and each run's settings in `settings/ID.json`. */
export class StateFolder {
  readonly path: string;
  /** What a later command needs, to find this folder whatever its environment. */
  readonly flags: string[];
  readonly #database: string;

  constructor(flag: string | undefined) {
    const chosen = flag || process.env.LOOPCHART_STATE_DIR;
    this.path = resolve(chosen || join(usersStateFolder(), 'loopchart'));
    this.flags = chosen ? ['--state-dir', this.path] : [];
    this.#database = join(this.path, 'runs.db');
  }

  async withStore<T>(work: (store: SqliteStore) => Promise<T>): Promise<T> {
    const store = await this.#openStore();
    return work(store).finally(() => store.close());
  }

  async list(): Promise<Listed[]> {
    const stored = existsSync(this.#database) ? await this.withStore((store) => store.list()) : [];
    return stored.map((run) => {
      // One damaged file must not hide the other runs. `resume` says what is wrong with it.
      const settings = attempt(() => this.load(run.runId));
      return settings ? { ...run, folder: settings.folder, title: settings.title } : run;
    });
  }

  save(runId: string, settings: Settings): void {
    writeFileSync(this.#fileOf(runId), settingsToText(settings), { flag: 'wx', mode: 0o600, flush: true });
  }

  forget(runId: string): void {
    rmSync(this.#fileOf(runId), { force: true });
  }

  load(runId: string): Settings {
    const file = this.#fileOf(runId);
    if (!/^[\w-]+$/.test(runId) || !existsSync(file)) {
      throw new UsageError(`There is no run "${runId}" in ${this.path}; "loopchart runs" lists them.`);
    }
    try {
      return toSettings(readConfig(file));
    } catch (error) {
      throw new Error(`Cannot use the settings in ${file}: ${messageOf(error)}`, { cause: error });
    }
  }

  #fileOf(runId: string): string {
    return join(this.path, 'settings', `${runId}.json`);
  }

  async #openStore(): Promise<SqliteStore> {
    const { sqliteStore } = await import('../stores/sqlite/index.js').catch((error: unknown) => {
      const fix = 'install loopchart again without --omit=optional';
      throw new Error(`Saving runs needs the package libsql; ${fix}. ${messageOf(error)}`, { cause: error });
    });
    try {
      // Transcripts hold whatever the agent has read.
      mkdirSync(join(this.path, 'settings'), { recursive: true, mode: 0o700 });
    } catch (error) {
      const fix = 'choose another folder with --state-dir';
      throw new Error(`Cannot keep runs in ${this.path} (${toFault(error).code}); ${fix}.`, { cause: error });
    }
    return sqliteStore(this.#database);
  }
}

function usersStateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_STATE_HOME && isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  return process.platform === 'win32' && LOCALAPPDATA ? LOCALAPPDATA : join(homedir(), '.local', 'state');
}
