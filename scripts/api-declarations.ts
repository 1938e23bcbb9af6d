import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type ExportDeclaration, isExportSpecifier, type Node, SyntaxKind } from 'typescript/ast';
import { API, ModuleKind, type Project, SymbolFlags, type Symbol as TsSymbol } from 'typescript/sync';

const TSC = fileURLToPath(new URL('../node_modules/typescript/bin/tsc', import.meta.url));

/** Something that the package declares: at the top level of a file, or as a member. */
export interface Declared {
  name: string;
  /** Its declaration, with the comments inside it. It has no path, so moving a file changes nothing. */
  text: string;
  /** Its doc comment, without the stars. */
  comment: string;
}

export interface TopLevel extends Declared {
  /** The members of an interface, a class or an object, with those that it inherits inside the package. */
  members: Declared[];
  /** The package's other declarations that this one names. */
  references: TopLevel[];
}

export type Export = { name: string; namespace: Export[] } | { name: string; declared: TopLevel; isTypeOnly: boolean };

export interface PublicApi {
  /** What each entry exports, by the name that a user imports. */
  entries: Map<string, Export[]>;
  /** What no entry exports, but an exported type refers to. */
  unexported: TopLevel[];
}

/** Reads what a package's entries export, from the declarations that its build emits. */
export function readApi(root: string): PublicApi {
  // Inside the package, where the declarations find its dependencies.
  mkdirSync(join(root, '.cache'), { recursive: true });
  const outDir = mkdtempSync(join(root, '.cache', 'api-'));
  const api = new API({ cwd: root });
  try {
    const flags = ['--emitDeclarationOnly', '--noCheck', '--outDir', outDir];
    execFileSync(process.execPath, [TSC, '-p', join(root, 'tsconfig.build.json'), ...flags], { stdio: 'inherit' });
    const entries = entriesOf(root, outDir);
    const program = api.createProgram([...entries.values()], { module: ModuleKind.NodeNext, types: [] });
    return read(program.getProject(), entries);
  } finally {
    api.close();
    rmSync(outDir, { recursive: true });
  }
}

/** The exports that are not namespaces, with those inside a namespace named as `namespace.name`. */
export const flatten = (exports: Export[], prefix = ''): Extract<Export, { declared: TopLevel }>[] =>
  exports.flatMap((each) =>
    'namespace' in each ? flatten(each.namespace, `${prefix}${each.name}.`) : { ...each, name: prefix + each.name },
  );

export const withoutComments = (text: string): string => text.replace(/^ *\/\*\*[^]*?\*\/\r?\n/gm, '');

/** Each entry's declaration file, by the name that a user imports. */
function entriesOf(root: string, outDir: string): Map<string, string> {
  const manifest = readFileSync(join(root, 'package.json'), 'utf8');
  const { name, exports } = JSON.parse(manifest) as { name: string; exports: Record<string, { types?: string }> };
  const entries = new Map<string, string>();
  for (const [path, { types }] of Object.entries(exports)) {
    if (types) entries.set(posix.join(name, path), join(outDir, posix.relative('dist', types)));
  }
  return entries;
}

function read(project: Project, paths: Map<string, string>): PublicApi {
  const { checker, program } = project;
  const known = new Map<TsSymbol, TopLevel>();

  function topLevel(symbol: TsSymbol): TopLevel {
    const earlier = known.get(symbol);
    if (earlier) return earlier;
    const nodes = declarationsOf(symbol, project);
    const made: TopLevel = { ...declared(symbol.name, nodes), members: membersOf(symbol, project), references: [] };
    // Before its references, which may lead back to it.
    known.set(symbol, made);
    made.references = [...new Set(referencesOf(nodes, project))].filter((other) => other !== symbol).map(topLevel);
    return made;
  }

  const exportsOf = (module: TsSymbol): Export[] =>
    checker.getExportsOfModule(module).map((alias) => {
      const { name } = alias;
      const symbol = targetOf(alias, project);
      if (isNamespace(symbol)) return { name, namespace: exportsOf(symbol) };
      const isValue = Boolean(symbol.flags & SymbolFlags.Value);
      const isTypeOnly = isValue && declarationsOf(alias, project).some(isTypeOnlyExport);
      return { name, declared: topLevel(symbol), isTypeOnly };
    });

  const entries = new Map<string, Export[]>();
  for (const [entry, path] of paths) {
    const source = program.getSourceFile(path);
    const module = source && checker.getSymbolAtLocation(source);
    if (!module) throw new Error(`The build emits no declarations for ${entry}; check "exports" in package.json.`);
    entries.set(entry, exportsOf(module));
  }
  const exported = new Set(flatten([...entries.values()].flat()).map((each) => each.declared));
  return { entries, unexported: [...known.values()].filter((each) => !exported.has(each)) };
}

function declared(name: string, nodes: Node[]): Declared {
  const statements = nodes.map(statementOf);
  const text = statements
    .map((node) => node.getText())
    .join('\n')
    .replace(/import\("\.[^"]*"\)\./g, '')
    .replace(/^(export )?(declare )?/gm, '');
  return { name, text, comment: [...new Set(statements.map(commentOf))].filter(Boolean).join('\n\n') };
}

function commentOf(node: Node): string {
  const before = node.getFullText().slice(0, -node.getText().length);
  const [, body = ''] = [...before.matchAll(/\/\*\*([^]*?)\*\//g)].at(-1) ?? [];
  return body.replace(/^ *\* ?/gm, '').trim();
}

function membersOf(symbol: TsSymbol, project: Project): Declared[] {
  const { checker } = project;
  const nodes = declarationsOf(symbol, project);
  const isObject =
    symbol.flags & SymbolFlags.Variable &&
    nodes.flatMap(childrenOf).some(({ kind }) => kind === SyntaxKind.TypeLiteral);
  if (!isObject && !(symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class))) return [];
  const type = isObject ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol);
  // A constructor or a call signature is no property of the type.
  const signatures = nodes.flatMap((node) =>
    childrenOf(node)
      .filter(({ kind }) => UNNAMED_MEMBERS.includes(kind))
      .map((child) => declared('', [child])),
  );
  const properties = checker
    .getPropertiesOfType(type)
    .filter((property) => property.declarations.length > 0 && isOurs(property))
    .map((property) => declared(property.name, declarationsOf(property, project)));
  return [...signatures, ...properties].filter(({ text }) => !/^(#|private )/.test(text));
}

const UNNAMED_MEMBERS = [SyntaxKind.Constructor, SyntaxKind.CallSignature, SyntaxKind.IndexSignature];

function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  node.forEachChild((child) => void children.push(child));
  return children;
}

const isOurs = (symbol: TsSymbol): boolean =>
  symbol.declarations.every(({ path }) => /\/\.cache\/api-\w+\//.test(path));

const isNamespace = (symbol: TsSymbol): boolean => symbol.declarations[0]?.kind === SyntaxKind.SourceFile;

const isTypeOnlyExport = (node: Node): boolean =>
  isExportSpecifier(node) && (node.isTypeOnly || (node.parent.parent as ExportDeclaration).isTypeOnly);

const targetOf = (symbol: TsSymbol, { checker }: Project): TsSymbol =>
  symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

const declarationsOf = (symbol: TsSymbol, project: Project): Node[] =>
  symbol.declarations.flatMap((handle) => handle.resolve(project) ?? []);

const statementOf = (node: Node): Node => (node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node);

const identifiersIn = (node: Node): Node[] =>
  node.kind === SyntaxKind.Identifier ? [node] : childrenOf(node).flatMap(identifiersIn);

/** The package's own top-level declarations that these nodes name. */
function referencesOf(nodes: Node[], project: Project): TsSymbol[] {
  return project.checker
    .getSymbolAtLocation(nodes.flatMap(identifiersIn))
    .flatMap((found) => (found ? targetOf(found, project) : []))
    .filter(isOurs)
    .filter((found) =>
      declarationsOf(found, project).some((node) => statementOf(node).parent?.kind === SyntaxKind.SourceFile),
    );
}
