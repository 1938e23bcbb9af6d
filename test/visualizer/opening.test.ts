import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { recordingToHtml } from 'loopchart/node';
import { describe, expect, it, vi } from 'vitest';
import { readRecording } from '../../src/inspect/recording.js';
import { writeRecording } from '../../src/inspect/write-recording.js';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { tempFolder } from '../support/temp.js';
import { expectStory, pick, RECORDING, soon } from './looking.js';
import { serve } from './stage.js';

vi.setConfig({ testTimeout: 120_000 });

const { events } = readRecording(RECORDING);
const STORY = writeRecording({ events });

/** The story's run, so many times over. */
function manyRuns(count) {
  const text = JSON.stringify(events);
  const { runId } = events.find(({ snapshot }) => snapshot?.context).snapshot.context;
  const [prefix] = events[0].sessionId.split(':');
  const copy = (_, at) => JSON.parse(text.replaceAll(prefix, `p${at}`).replaceAll(runId, `run-${at}`));
  return writeRecording({ events: Array.from({ length: count }, copy).flat() });
}

describeWith('chromium', 'opening a recording', (path) => {
  const open = pagesOf(path);
  const fileOf = (name, content) => {
    const file = join(tempFolder(), name);
    writeFileSync(file, content);
    return file;
  };
  const alertOf = (page) => soon(() => page.getByRole('alert').innerText());

  /** Each takes a blank page to the recording. */
  const ways = {
    async Open(page, content) {
      await page.goto((await serve()).url);
      await pick(page, content);
    },
    async drop(page, content) {
      await page.goto((await serve()).url);
      const dataTransfer = await page.evaluateHandle((base64) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (each) => each.charCodeAt(0))], 'a.jsonl'));
        return transfer;
      }, Buffer.from(content).toString('base64'));
      await page.locator('.app').dispatchEvent('drop', { dataTransfer });
    },
    replay: async (page, content) => page.goto((await serve({ replay: fileOf('a.jsonl', content) })).url),
    export: (page, content) => page.goto(pathToFileURL(fileOf('a.html', recordingToHtml(content))).href),
  };

  describe.each(Object.keys(ways))('by %s', (way) => {
    const opened = async (content) => {
      const page = await open('about:blank');
      await ways[way](page, content);
      return page;
    };

    // A text has no encoding.
    if (way !== 'export')
      it('reads UTF-16', async () => {
        await expectStory(await opened(Buffer.from(`\ufeff${STORY}`, 'utf16le')));
      });

    it('shows a cut file with a final newline up to the cut, and says so', async () => {
      const page = await opened(`${STORY.slice(0, -10)}\n`);
      await alertOf(page).toContain('cut short');
      await expectStory(page);
    });

    it('says that a recording holds no run', async () => {
      await alertOf(await opened(writeRecording({ events: [] }))).toContain('holds no run');
    });

    it('shows its progress, and then all of 230 runs', async () => {
      const page = await open('about:blank');
      await page.addInitScript(() => {
        // However fast the machine is, the work then takes many slices.
        let now = 0;
        performance.now = () => (now += 0.1);
        window.shares = new Set();
        new MutationObserver(() => window.shares.add(document.querySelector('.loading progress')?.value)).observe(
          document,
          {
            subtree: true,
            childList: true,
            attributes: true,
          },
        );
      });
      await ways[way](page, manyRuns(230));
      await soon(() => page.getByRole('button', { name: /230 runs/ }).count()).toBe(1);
      await expectStory(page);
      const shares = await page.evaluate(() => [...window.shares].filter((share) => share > 0 && share < 1));
      expect(shares.length).toBeGreaterThan(3);
      expect(shares).toEqual(shares.toSorted((a, b) => a - b));
    });
  });
});
