// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are a config's references.
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, sep } from 'node:path';
import { createToolkit } from 'loopchart';
import { connectMcp } from 'loopchart/mcp';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { tempFolder } from '../support/temp.js';
import { connect, listen, odd } from './servers.js';

const variables = { TOKEN: 'hunter2', EMPTY: '', TRICKY: '$& ${TOKEN} "; exit 1', MCP_INPUT_API_KEY: 'typed' };

/** What a real stdio server was started with. */
async function started({ args = [], ...rest }, { wrap = (s) => ({ mcpServers: { s } }), ...options } = {}) {
  const { entry } = odd();
  const warnings = [];
  const config = wrap({ ...entry, ...rest, args: [...entry.args, ...args] });
  const { tools, close } = await connectMcp(config, {
    variables,
    onWarning: (text) => warnings.push(text),
    ...options,
  });
  onTestFinished(close);
  const { output } = await (await createToolkit({ extraTools: tools })).execute('s_show');
  return { ...JSON.parse(output), warnings };
}

describe('a stdio entry', () => {
  it('has the references of Claude Code, Cursor and VS Code expanded', async () => {
    const workspaceFolder = realpathSync(tempFolder());
    const cases = {
      '${TOKEN}:${env:TOKEN}': 'hunter2:hunter2',
      '${TOKEN:-other}': 'hunter2',
      '${UNSET:-http://a:1}${EMPTY:-b}${UNSET:-}${EMPTY}': 'http://a:1b',
      '${UNSET:-${TOKEN}}': 'hunter2',
      '${TRICKY}': variables.TRICKY,
      '${userHome}${/}a${pathSeparator}': `${homedir()}${sep}a${sep}`,
      '${workspaceFolderBasename}': basename(workspaceFolder),
      '${input:api-key} ${input:region}': 'typed eu',
      '$TOKEN ${#list} ${1} ${a + b} ${': '$TOKEN ${#list} ${1} ${a + b} ${',
    };
    const entry = { command: '${NODE}', args: Object.keys(cases), env: { KEY: '${TOKEN}' }, cwd: '${workspaceFolder}' };
    const wrap = (s) => ({ mcpServers: { s }, inputs: [{ id: 'region', default: 'eu' }] });
    const seen = await started(entry, { wrap, workspaceFolder, variables: { ...variables, NODE: process.execPath } });
    expect(seen).toMatchObject({
      args: Object.values(cases),
      env: { KEY: 'hunter2' },
      cwd: workspaceFolder,
      warnings: [],
    });
    expect(seen.env).not.toHaveProperty('TOKEN');
  });

  it('keeps an unset reference as it is written, and warns of it', async () => {
    const { args, env, warnings } = await started({ args: ['${toString}'], env: { KEY: '${env:UNSET}' } });
    expect([args, env.KEY]).toEqual([['${toString}'], '${env:UNSET}']);
    expect(warnings).toEqual([
      expect.stringContaining('mcpServers.s.env.KEY has ${env:UNSET}, but the variable UNSET is not set'),
      expect.stringContaining('args[2] has ${toString}'),
    ]);
  });

  it('leaves to the server a variable that its env gives another value', async () => {
    const env = { TOKEN: 'its own', AUTH: 'Bearer x', TRICKY: '${TRICKY}' };
    const { args, warnings } = await started({ args: ['${TOKEN}', '${AUTH}', '${TRICKY}'], env });
    expect([args, warnings]).toEqual([['${TOKEN}', '${AUTH}', variables.TRICKY], []]);
  });

  it("leaves a shell's script to the shell, which gets the variables that it names", async () => {
    const { command, args } = odd().entry;
    const script = 'PORT=7; exec "$@" "${PORT:-80}" "${TRICKY}"';
    const entry = { command: 'sh', args: ['-c', script, 'sh', command, ...args] };
    const { execute, warnings } = await connect({ s: entry }, { variables });
    expect([JSON.parse((await execute('s_show')).output).args, warnings]).toEqual([['7', variables.TRICKY], []]);
  });

  it('reads process.env by default, and nothing with variables: false', async () => {
    vi.stubEnv('HOUSE_TOKEN', 'made-up');
    const entry = { args: ['${HOUSE_TOKEN}'] };
    expect((await started(entry, { variables: undefined })).args).toEqual(['made-up']);
    expect(await started(entry, { variables: false })).toMatchObject({ args: entry.args, warnings: [] });
  });
});

describe('envFile', () => {
  const text = '\uFEFFTOKEN=from-file\r\n# A note\r\nexport NAME="Zoë B"\r\n  \r\nLAST=1\rBOTH=file\r\n';

  it.each(['utf8', 'utf16le'])('adds variables from a file that Windows saved as %s', async (encoding) => {
    const workspaceFolder = tempFolder();
    writeFileSync(join(workspaceFolder, '.env'), text, encoding);
    const seen = await started({ envFile: '.env', env: { BOTH: 'entry' }, args: ['${TOKEN}'] }, { workspaceFolder });
    expect(seen).toMatchObject({
      args: ['from-file'],
      env: { TOKEN: 'from-file', NAME: 'Zoë B', LAST: '1', BOTH: 'entry' },
    });
  });

  it.each([
    ['${TOKEN}.env', 'mcpServers.s.envFile "${TOKEN}.env" cannot be read (ENOENT).'],
    ['${UNSET}/.env', 'the variable UNSET is not set'],
    ['latin1.env', 'mcpServers.s.envFile "latin1.env" is not UTF-8 text.'],
  ])('refuses %s', async (envFile, message) => {
    const workspaceFolder = tempFolder();
    writeFileSync(join(workspaceFolder, 'latin1.env'), 'NAME=Zoë\n', 'latin1');
    await expect(started({ envFile }, { workspaceFolder })).rejects.toThrow(message);
  });
});

describe("VS Code's file", () => {
  it.each([
    ['servers', (s) => ({ servers: { s }, inputs: [] })],
    ['mcp.servers', (s) => ({ 'editor.tabSize': 2, mcp: { servers: { s } } })],
  ])('is read from %s, by its own rules', async (_, wrap) => {
    const workspaceFolder = realpathSync(tempFolder());
    mkdirSync(join(workspaceFolder, 'api'));
    const entry = { type: 'stdio', cwd: 'api', env: { PORT: 80, HOME: null }, gallery: true, version: '1', dev: {} };
    const { env, cwd } = await started(entry, { wrap, workspaceFolder });
    expect([env.PORT, env.HOME, cwd]).toEqual(['80', undefined, join(workspaceFolder, 'api')]);
  });

  it('counts for nothing beside mcpServers', async () => {
    expect((await started({}, { wrap: (s) => ({ mcpServers: { s }, servers: { bad: 1 } }) })).warnings).toEqual([]);
  });

  it('is refused if it asks for a sandbox', async () => {
    const refused = started({ sandboxEnabled: true }, { wrap: (s) => ({ servers: { s } }) });
    await expect(refused).rejects.toThrow('servers.s.sandboxEnabled is not a known field');
  });
});

describe('an HTTP entry', () => {
  it.each([
    [{ url: '${BASE}/mcp' }, 'mcpServers.s.url has ${BASE}, but the variable BASE is not set.'],
    [
      { headers: { a: '${TOKEN}', b: 'Bearer ${env:KEY}' } },
      'headers.b has ${env:KEY}, but the variable KEY is not set',
    ],
    [{ headers: { a: '${input:pat}' } }, 'the variable MCP_INPUT_PAT is not set'],
    [{ headers: { a: '${config:my.key}' } }, 'only an editor knows its value'],
    [{ url: '${TOKEN}' }, 'url must be an http or https URL'],
  ])('%j is refused before anything is reached', async (entry, message) => {
    const handle = vi.fn();
    const { url } = await listen(handle);
    const error = await connect({ s: { url, ...entry } }, { variables }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('hunter2');
    expect(handle).not.toHaveBeenCalled();
  });

  it('sends the values, and hides them when the server quotes them', async () => {
    let heard;
    const { url } = await listen((request, response) => {
      heard = `${request.url} ${request.headers.authorization} ${request.headers['x-key']}`;
      response.writeHead(403).end(heard);
    });
    const entry = { url: '${BASE}/${WORDS}', headers: { Authorization: 'Bearer ${TOKEN}', 'X-Key': 'id:${TOKEN}' } };
    const options = { variables: { ...variables, BASE: `${url}/private-path`, WORDS: 'open sesame' } };
    const { message } = await connect({ s: entry }, options).catch((thrown) => thrown);
    expect(heard).toBe('/mcp/private-path/open%20sesame Bearer hunter2 id:hunter2');
    expect(message).toContain('/mcp/${BASE}/${WORDS} [redacted:credential] [redacted:credential]');
  });
});

it.each([
  ['stderr', { command: process.execPath, args: ['-e', 'console.error(process.argv[1])', '${TOKEN}'] }],
  ['cwd', { command: process.execPath, cwd: '${TOKEN}' }],
])("keeps a variable's value out of an error that quotes a server's %s", async (_, entry) => {
  const { message } = await connect({ s: entry }, { variables }).catch((thrown) => thrown);
  expect(message).toContain('${TOKEN}');
  expect(message).not.toContain('hunter2');
});

it("hides a whole credential that happens to hold a variable's value", async () => {
  const { entry } = odd({ exit: 1, stderr: 'bad key sk-prod-12345678 in prod' });
  const env = { KEY: 'sk-prod-12345678', STAGE: '${STAGE}' };
  await expect(connect({ s: { ...entry, env } }, { variables: { STAGE: 'prod' } })).rejects.toThrow(
    'bad key [redacted:credential] in ${STAGE}',
  );
});

it('shows no half of a value that lies across the cut of a long stderr', async () => {
  const KEY = 'first-half-second-half';
  // Control characters fill the part that is kept, and are then stripped.
  const args = ['-e', `console.error(process.env.KEY + ' ' + '\\x07'.repeat(15_983) + 'end')`];
  const entry = { command: process.execPath, args, env: { KEY: '${KEY}' } };
  await expect(connect({ s: entry }, { variables: { KEY } })).rejects.toThrow(/stderr:\nend$/);
});
