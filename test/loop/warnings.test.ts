import { reply } from 'loopchart/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { deploy } from '../support/deployment.js';
import { never, play, throwing, tool } from '../support/loop.js';

const end = () => [reply.text('end')];
const beforeTool = () => ({ result: 'denied' });
const afterLLM = () => {};
const dropping = (onWarning) => ({ spec: { hooks: { afterLLM } }, options: { hooks: { beforeTool }, onWarning } });

describe('onWarning', () => {
  it("hears once, over many loops, that the spec's hooks replace the options'", async () => {
    const onWarning = vi.fn();
    await play(end(), dropping(onWarning));
    await play(end(), dropping(onWarning));
    expect(onWarning.mock.calls).toEqual([[expect.stringMatching(/"worker".*beforeTool will not run/)]]);
  });

  it('hears the same of a member', async () => {
    const onWarning = vi.fn();
    await (await deploy(end(), { asMember: true, ...dropping(onWarning) })).run();
    expect(onWarning.mock.calls).toEqual([[expect.stringMatching(/"worker".*beforeTool will not run/)]]);
  });

  it('hears nothing if no hook is lost', async () => {
    const onWarning = vi.fn();
    await play(end(), { spec: { hooks: { beforeTool, afterLLM } }, options: { hooks: { beforeTool }, onWarning } });
    expect(onWarning).not.toHaveBeenCalled();
  });

  it('hears that a Loop ignores uses.tools, which agent.run honours', async () => {
    const onWarning = vi.fn();
    const config = { spec: { uses: { tools: ['read'] } }, tools: [tool('read', never)], options: { onWarning } };
    await (await deploy(end(), config)).run();
    expect(onWarning).not.toHaveBeenCalled();
    await play(end(), config);
    expect(onWarning.mock.calls).toEqual([[expect.stringContaining('uses.tools')]]);
  });

  it.each([
    [128, []],
    [129, [[expect.stringContaining('129 tools')]]],
  ])('hears whether %i tools are too many for the provider', async (length, warnings) => {
    const onWarning = vi.fn();
    const tools = Array.from({ length }, (_, at) => tool(`tool${at}`, never));
    await (await deploy(end(), { tools, options: { onWarning } })).run();
    expect(onWarning.mock.calls).toEqual(warnings);
  });

  it('is the console by default', async () => {
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await play(end(), { spec: { hooks: {} }, options: { hooks: { afterLLM } } });
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/^loopchart: .*afterLLM will not run/)]]);
  });

  it.each([throwing(new Error('full')), () => Promise.reject(new Error('full'))])('cannot fail a run', async (fail) => {
    expect((await play(end(), dropping(fail))).outcome.status).toBe('done');
  });
});
