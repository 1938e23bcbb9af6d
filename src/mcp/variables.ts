import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { isRecord } from '../internal/json.js';

export type Variables = Readonly<Record<string, string | undefined>>;

/** What the references in a config may stand for. */
export interface Scope {
  /** With `false`, nothing is expanded. */
  variables: Variables | false;
  workspaceFolder: string;
  /** VS Code's `inputs`, unchecked. */
  inputs: unknown;
}

/** Says whether a plain `${NAME}` is meant for the server, and so stays as it is written. */
type IsServers = (name: string) => boolean;

/** `${...}`, which may hold one more in its default. */
const REFERENCE = /\$\{((?:\$\{[^{}]*\}|[^{}])+)\}/g;
/** `NAME` or `kind:name`, and perhaps `:-default`. Anything else is another language's, such as a shell's `${#list}`. */
const PARTS = /^(?:(\w+):(?!-))?([A-Za-z_][\w.-]*|\/)(?::-(.*))?$/s;

/** Expands the references of Claude Code, Cursor and VS Code in one entry, and notes what it found. */
export class Expander {
  /** Each value that came from a variable, and so may be a secret, with the reference that gave it. */
  readonly expansions: Map<string, string> = new Map();
  /** A sentence for each reference that has no value, and was left as it is written. */
  readonly gaps: string[] = [];
  readonly #scope: Scope;
  #defined: Variables = {};

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** Adds variables, which win over the scope's. */
  define(variables: Variables): void {
    this.#defined = variables;
  }

  variable(name: string): string | undefined {
    const value = this.#defined[name] ?? (this.#scope.variables || {})[name];
    if (typeof value !== 'string') return undefined;
    this.expansions.set(value, `\${${name}}`);
    return value;
  }

  /** A value is never expanded in its turn. */
  expand(text: string, path: string, isServers?: IsServers): string {
    if (this.#scope.variables === false) return text;
    return text.replace(REFERENCE, (reference, inside: string) => {
      const [, kind, name, fallback] = PARTS.exec(inside) ?? [];
      if (name === undefined) return reference;
      const place = kind === undefined ? this.#place(name) : undefined;
      if (place !== undefined) return place;
      if (kind === undefined && isServers?.(name)) return reference;

      const variable = variableBehind(kind, name);
      const value = (variable && this.variable(variable)) ?? (kind === 'input' ? this.#defaultOf(name) : undefined);
      if (!value && fallback !== undefined) return this.expand(fallback, path);
      if (value !== undefined) return value;
      const why = variable ? `the variable ${variable} is not set` : 'only an editor knows its value';
      this.gaps.push(`${path} has ${reference}, but ${why}.`);
      return reference;
    });
  }

  #place(name: string): string | undefined {
    const { workspaceFolder } = this.#scope;
    if (name === 'workspaceFolder') return workspaceFolder;
    if (name === 'workspaceFolderBasename') return basename(workspaceFolder);
    if (name === 'userHome') return homedir();
    return name === 'pathSeparator' || name === '/' ? sep : undefined;
  }

  #defaultOf(id: string): string | undefined {
    const { inputs } = this.#scope;
    const input = Array.isArray(inputs) ? inputs.filter(isRecord).find((each) => each.id === id) : undefined;
    return typeof input?.default === 'string' ? input.default : undefined;
  }
}

function variableBehind(kind: string | undefined, name: string): string | undefined {
  // An editor would ask for an input. The prefix keeps one that is called "path" or "user" from getting the system's.
  if (kind === 'input') return `MCP_INPUT_${name.replace(/\W/g, '_').toUpperCase()}`;
  return kind === undefined || kind === 'env' ? name : undefined;
}
