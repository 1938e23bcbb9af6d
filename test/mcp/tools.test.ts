import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { nameTools } from '../../src/mcp/names.js';
import { connect, listing, odd } from './servers.js';

describe('listing', () => {
  it('follows every page, past lines that are no messages', async () => {
    const pages = [{ ...listing('a'), nextCursor: '1' }, { tools: [], nextCursor: '2' }, listing('b')];
    const { names } = await connect({ s: odd({ pages, stdout: 'Starting...\n{"level":"info"}' }).entry });
    expect(names).toEqual(['s_a', 's_b']);
  });

  it.each([
    ['repeats a cursor', { pages: ['1', '2', '1'].map((nextCursor) => ({ tools: [], nextCursor })) }],
    ['over 1000 pages', { isEndless: true }],
    ['no list of tools', { pages: [{}] }],
  ])('refuses a server with "%s"', async (message, plan) => {
    const server = odd(plan);
    await expect(connect({ s: server.entry })).rejects.toThrow(message);
    await server.expectAllGone();
  });

  it('warns of each tool that it cannot use, and keeps the rest', async () => {
    const page = listing(
      { name: 'ref', inputSchema: { type: 'object', properties: { a: { $ref: '#/nope' } } } },
      { name: 'list', inputSchema: { type: 'array' } },
      { name: 7 },
      { name: 'bare', inputSchema: undefined, outputSchema: 'odd' },
      'good',
      'good',
    );
    const { names, warnings, execute } = await connect({ s: odd({ pages: [page] }).entry });
    expect(names).toEqual(['s_bare', 's_good']);
    expect((await execute('s_bare')).output).toBe('ran bare');
    expect(warnings).toEqual(
      [/no name/, /"good" .* twice/, /"ref" .* left out.*#\/nope/, /"list" .* left out.*an object/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    );
  });

  it('warns through the process by default', async () => {
    const emitWarning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    onTestFinished(() => emitWarning.mockRestore());
    await connect({ s: odd({ pages: [listing()] }).entry }, { onWarning: undefined });
    expect(emitWarning).toHaveBeenCalledWith('MCP server "s" offers no tools.', 'McpWarning');
  });
});

describe('names', () => {
  it('calls each tool by its own name, whatever the model calls it', async () => {
    const own = ['a.b', 'a_b', 'c/d', `${'x'.repeat(70)}1`, `${'x'.repeat(70)}2`];
    const needsApproval = vi.fn(() => true);
    const { names, tools, execute, warnings } = await connect(
      { s: odd({ pages: [listing(...own)] }).entry },
      { needsApproval },
    );
    expect(names.slice(0, 3)).toEqual([expect.stringMatching(/^s_a_b_\w{8}$/), 's_a_b', 's_c_d']);
    const results = await Promise.all(names.map((name) => execute(name)));
    expect(results.map(({ output }) => output)).toEqual(own.map((name) => `ran ${name}`));
    expect(warnings).toEqual([expect.stringContaining(`"a.b" of MCP server "s" is called ${names[0]}`)]);
    expect(tools[2].needsApproval({ n: 1 })).toBe(true);
    expect(needsApproval).toHaveBeenCalledWith({ name: 's_c_d', server: 's', tool: 'c/d', args: { n: 1 } });
  });

  it('makes them legal, unique and independent of order', () => {
    const part = fc.string({ unit: fc.constantFrom('a', '_', '.', '1', '🙂', 'x'.repeat(31)), maxLength: 3 });
    const origins = fc.uniqueArray(fc.record({ server: part, tool: part }), {
      selector: JSON.stringify,
      maxLength: 40,
      size: 'max',
    });
    const namesOf = (list) => nameTools(list).map(({ name }) => name);
    const holds = fc.property(origins, (list) => {
      const names = namesOf(list);
      expect(names.filter((name) => !/^[a-z_][\w-]{0,63}$/i.test(name))).toEqual([]);
      expect(new Set(names).size).toBe(list.length);
      expect(namesOf(list.toReversed())).toEqual(names.toReversed());
    });
    fc.assert(holds, { seed: 7, numRuns: 50 });
  });

  it('steps aside for a tool that is named like a hashed one', () => {
    const origins = ['a.b', 'a/b'].map((tool) => ({ server: 's', tool }));
    const [{ name }] = nameTools(origins);
    const named = nameTools([...origins, { server: 's', tool: name.slice(2) }]);
    expect(named.filter((each) => each.name === name)).toEqual([named[2]]);
  });
});

describe('calls', () => {
  it('words results that have no plain text', async () => {
    const { execute } = await connect({ s: odd().entry });
    const give = (result) => execute('s_give', { result });
    expect(await give({ content: [] })).toEqual({ output: 'The tool gave no output.', isError: false });
    expect(await give({ isError: true })).toEqual({ output: 'The tool failed, and did not say why.', isError: true });
    const content = [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }, { type: 'video' }];
    expect(await give({ content, structuredContent: { n: 1 } })).toEqual({
      output: '[audio: audio/wav, 3 bytes, not shown]\n[unknown content: "video", not shown]\n{"n":1}',
      isError: false,
      metadata: { content, structuredContent: { n: 1 } },
    });
    expect(await execute('s_refuse')).toEqual({ output: expect.stringContaining('the disk is full'), isError: true });
  });

  it.each([{ result: null }, { result: {}, error: null }, { error: 'the disk is full' }, {}])(
    'fails a call whose answer is the malformed %j, and goes on using the server',
    async (answer) => {
      const { execute } = await connect({ s: odd().entry }, { timeoutMs: 3000 });
      expect(await execute('s_answer', answer)).toEqual({
        output: expect.stringMatching(/part of its effect.*not valid JSON-RPC/),
        isError: true,
      });
      expect((await execute('s_give', { result: {} })).isError).toBe(false);
    },
  );

  it('tells the server of a cancel, and goes on using it', async () => {
    const server = odd();
    const { execute } = await connect({ s: server.entry });
    const controller = new AbortController();
    const call = execute('s_hang', {}, { signal: controller.signal });
    const { id } = await server.hears('tools/call');
    controller.abort();
    expect((await call).output).toContain('was cancelled');
    expect((await server.hears('notifications/cancelled')).params.requestId).toBe(id);
    expect((await execute('s_give', { result: {} })).isError).toBe(false);
  });

  it("ends a call at timeoutMs, and not at the client's own minute", async () => {
    const server = odd();
    const { execute } = await connect({ s: server.entry }, { timeoutMs: 120_000 });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const call = execute('s_hang');
    await vi.advanceTimersByTimeAsync(120_000).finally(() => vi.useRealTimers());
    expect((await call).output).toContain('timed out after 120000 ms');
    await server.hears('notifications/cancelled');
  });
});
