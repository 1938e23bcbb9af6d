import { commandPasses } from 'loopchart/node';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { workspace } from './workspace.js';

function pretendWindows() {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
  vi.stubEnv('ComSpec', 'C:\\Windows\\system32\\cmd.exe');
}

test('bash runs every line of a command, and is named to the model', async () => {
  const { toolkit, fails } = await workspace();
  expect(toolkit.get('bash').description).toContain('new bash shell');
  expect(await fails('bash', { command: 'echo one\nexit 3' })).toBe('one\n[The command exited with status 3.]');
});

test('sh is named to the model where there is no bash', async () => {
  vi.stubEnv('PATH', '');
  const { toolkit, ok } = await workspace();
  expect(toolkit.get('bash').description).toContain('new sh shell');
  expect(await ok('bash', { command: 'echo $0' })).toBe('/bin/sh\n');
});

describe('where the platform is said to be Windows', () => {
  test('the description names cmd.exe', async () => {
    pretendWindows();
    const { toolkit } = await workspace();
    expect(toolkit.get('bash').description).toContain('Use the syntax of cmd.exe, on one line.');
  });

  test.each(['\n', '\r\n', '\r'])('a command with %j inside it is refused', async (lineBreak) => {
    pretendWindows();
    const { fails } = await workspace();
    const command = `echo one${lineBreak}exit 1`;
    expect(await fails('bash', { command })).toContain('Join them with &&');
    expect(() => commandPasses(command)).toThrow(/several lines/);
  });

  test('line breaks around a command are allowed', () => {
    pretendWindows();
    expect(commandPasses('\n  npm test\n')).toBeTypeOf('function');
  });
});
