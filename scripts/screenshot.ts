// Takes the README's picture of the visualizer: npm run screenshot. The model is scripted.
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, createToolkit, defineTool, rule, type Tool, type ToolCall } from 'loopchart';
import { startVisualizer } from 'loopchart/node';
import { reply, scriptedModel } from 'loopchart/testing';
import { chromium } from 'playwright-core';

const [path = 'docs/visualizer.png', colorScheme = 'light'] = process.argv.slice(2) as [string?, ('light' | 'dark')?];

const tool = (name: string, ms: number, output: string): Tool =>
  defineTool({ name, description: name, needsApproval: name === 'deploy', run: () => sleep(ms, output) });
const extraTools = [
  tool('read', 90, 'export const median = …'),
  tool('test', 420, '4 of 4 passed'),
  tool('edit', 60, 'saved'),
  tool('deploy', 0, 'live'),
];

const script = [
  reply.call('read', { path: 'src/median.js' }),
  reply.call('edit', { path: 'test/median.test.js' }),
  reply.text('All done.'),
  reply.calls([{ name: 'edit', args: { path: 'src/median.js' } }, { name: 'deploy' }]),
  reply.call('test'),
  reply.calls([{ name: 'deploy', args: { target: 'staging' } }], {
    text: 'The test passes here.\nI will try it on staging.',
  }),
];
const model = scriptedModel((_, index) => sleep(250, script[index] ?? reply.text('Fixed.')));

function keepTests({ name, args }: ToolCall): string {
  return name === 'edit' && String(args.path).startsWith('test/') ? 'read-only' : 'allow';
}
const repairer = agent('repairer', {
  guardrails: [keepTests],
  rules: [rule.requires('deploy', { after: 'test', resetBy: 'edit' })],
  completion: { verify: ({ text }) => ({ ok: text === 'Fixed.', reason: 'npm test fails' }), maxAttempts: 3 },
  budget: { maxToolCalls: 12, maxWallMs: 60_000 },
});

const { url, inspect, waitFor, close } = await startVisualizer();
const loop = repairer.loop({ ...model.options, inspect, waitFor }, await createToolkit({ extraTools }));
const ending = loop.run('Fix the failing test, then deploy. (The model is scripted.)');

const browser = await chromium.launch({
  executablePath: process.env.LOOPCHART_CHROMIUM ?? '/usr/bin/chromium',
  args: ['--disable-background-networking'],
});
const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme });
await page.goto(url);
await page.locator('.active[data-state="pending"]').waitFor();
await page.getByRole('button', { name: 'Approve' }).click({ trial: true });
await page.mouse.move(0, 0);
await page.screenshot({ path, animations: 'disabled' });
await page.getByRole('button', { name: 'Approve' }).click();
await ending;
await Promise.all([browser.close(), close()]);
