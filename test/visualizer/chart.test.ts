import { asyncGuardrail, memoryStore, pending, rule } from 'loopchart';
import { reply } from 'loopchart/testing';
import { expect, it, vi } from 'vitest';
import { createActor, createMachine } from 'xstate';
import { describeWith } from '../live/services.js';
import { pagesOf } from '../support/browser.js';
import { callEach, setUp, tool } from '../support/loop.js';
import { activeState, pay, pick, press, RECORDING, soon } from './looking.js';
import { MARKUP, playStory, serve } from './stage.js';

vi.setConfig({ testTimeout: 90_000 });

const [look, edit] = ['look', 'edit'].map((name) => tool(name, () => 'ok'));
const review = createMachine({
  id: 'review',
  type: 'parallel',
  states: {
    code: {
      initial: 'unseen',
      states: { unseen: { on: { 'look.done': 'seen', edit: {} } }, seen: { on: { edit: 'seen' } } },
    },
    bill: {
      initial: 'open',
      states: { open: { initial: 'new', states: { new: {} }, on: { 'pay.done': 'paid' } }, paid: {} },
    },
  },
});

/** The count on each arrow that has one. */
const counts = (page) =>
  soon(() =>
    page
      .locator('.arrow .count')
      .evaluateAll((all) =>
        Object.fromEntries(all.map((each) => [each.parentElement.dataset.arrow, each.textContent])),
      ),
  );
const texts = (within, selector) => soon(() => within.locator(selector).allTextContents());
const statesOf = (within, selector) =>
  soon(() => within.locator(selector).evaluateAll((all) => all.map((each) => each.dataset.state)));

/** Each text of the chart that is under 12 px, lies on another or leaves its box, or is cut where nothing scrolls. */
const illegible = (page) =>
  page.locator('.charts').evaluate((charts) => {
    const found = [];
    const walker = document.createTreeWalker(charts, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { parentElement: element, data } = walker.currentNode;
      const range = document.createRange();
      range.selectNode(walker.currentNode);
      if (data.trim() && element.checkVisibility())
        found.push(...[...range.getClientRects()].map((rect) => ({ element, data, rect })));
    }
    const holds = (a, b) =>
      b.left >= a.left - 1 && b.right <= a.right + 1 && b.top >= a.top - 1 && b.bottom <= a.bottom + 1;
    const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    const boxes = [...charts.querySelectorAll('.lifecycle .state')];
    return found.flatMap((text) => {
      const { element, data, rect } = text;
      const size = Number.parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
      const frames = [element.closest('.lifecycle'), element.closest('.state'), element.closest('.rule')];
      const faults = {
        small: size < 11.99,
        cut: frames.some((frame) => frame && !holds(frame.getBoundingClientRect(), rect)),
        covered:
          found.some((other) => other !== text && meet(rect, other.rect)) ||
          boxes.some((box) => !box.contains(element) && meet(rect, box.getBoundingClientRect())),
      };
      return Object.keys(faults).flatMap((fault) => (faults[fault] ? `${fault}: ${data}` : []));
    });
  });

describeWith('chromium', "the visualizer's chart", (path) => {
  const open = pagesOf(path);
  const STORY = {
    start: '1',
    turn: '4',
    calls: '2',
    checked: '2',
    results: '2',
    reply: '2',
    failed: '1',
    attempt: '1',
    passed: '1',
  };

  it('counts the arrows and the denials up to the cursor, and keeps the private names one click away', async () => {
    const { url, inspect } = await serve();
    await playStory(inspect);
    const page = await open(url);
    await counts(page).toEqual(STORY);
    await texts(page, '.arrow.taken .label').toEqual(['passed']);
    expect(await page.locator('.charts').innerText()).not.toMatch(/isDeniedBy|hasToolCalls|xstate/);

    await page.getByRole('button', { name: /denied by noThirteen/ }).click();
    await counts(page).toEqual({ start: '1', turn: '1', calls: '1' });
    await texts(page, '.arrow.taken .label').toEqual(['asks for tools']);
    await texts(page, '.checks .taken > *').toEqual(['guardrail', 'noThirteen', '1 denied']);
    await press(page, 'Every transition');
    await texts(page, '.charts .row.taken').toEqual(['[isDeniedBy noThirteen]']);
    expect(await illegible(page)).toEqual([]);
  });

  it('draws the same lifecycle for a recording of version 1', async () => {
    const page = await open((await serve()).url);
    await pick(page, RECORDING);
    await counts(page).toEqual(STORY);
    await texts(page, '.checks li > *').toEqual(['guardrail', 'noThirteen', '1 denied']);
  });

  it.each([
    ['spent', { rules: [rule.beforeDone('look')], completion: { verify: () => ({ ok: true }), maxAttempts: 1 } }],
    ['limit', { budget: { maxTokens: 1 } }, [callEach('look')]],
    ['fault', { completion: { verify: () => Promise.reject(new Error('broken')), maxAttempts: 1 } }],
  ])(
    'ends by the arrow "%s", also where a store makes each state wait',
    async (arrow, spec, script = [reply.text('ok')]) => {
      const { url, inspect } = await serve();
      await (await setUp(script, { spec, tools: [look], options: { inspect, store: memoryStore() } })).loop.run('Go.');
      const page = await open(url);
      await texts(page, `.arrow.taken[data-arrow="${arrow}"] .count`).toEqual(['1']);
    },
  );

  it('counts a run that paused for an approval and a sign-off as one, also if its guardrails changed meanwhile', async () => {
    const { url, inspect } = await serve();
    const noEdit = ({ name }) => (name === 'edit' ? 'no' : 'allow');
    const added = () => 'allow';
    const completion = { verify: () => pending({ kind: 'review', prompt: 'Good?' }), maxAttempts: 1 };
    const loopOf = async (script, guardrails) => {
      const spec = { guardrails, completion, rules: [rule.atMost('pay', 1)] };
      return (await setUp(script, { spec, tools: [edit, pay], options: { inspect } })).loop;
    };
    const { checkpoint, requests } = await (await loopOf([callEach('edit', 'pay')], [noEdit])).run('Pay.');
    const later = await loopOf([reply.text('Paid.')], [added, noEdit]);
    await later.resume(checkpoint, { answers: [{ id: requests[0].id, ok: true }] });
    const page = await open(url);
    await counts(page).toMatchObject({ start: '1', request: '1', answered: '1', turn: '2', reply: '1' });
    await texts(page, '.checks .used > *').toEqual(['guardrail', 'noEdit', '1 denied']);
    await texts(page, '[data-box="verifying"].active .detour.taken').toEqual(['sign-off 1']);
    await statesOf(page, '.rule .active').toEqual(['spent']);
  });

  it('says that a run with no verifier is not checked, and draws no retry for it', async () => {
    const { url, inspect } = await serve();
    await (await setUp([reply.text('ok')], { options: { inspect } })).loop.run('Go.');
    const page = await open(url);
    await texts(page, '.arrow.taken .label').toEqual(['not checked']);
    expect([await page.locator('[data-box="retry"]').count(), await illegible(page)]).toEqual([0, []]);
  });

  it('draws each rule at the cursor, and marks the state that denied a call', async () => {
    const { url, inspect } = await serve();
    const spec = { rules: [review, rule.never('look', { after: 'edit' })] };
    const script = [callEach('edit', 'look', 'edit', 'look'), reply.text('ok')];
    await (await setUp(script, { spec, tools: [look, edit, pay], options: { inspect } })).loop.run('Go.');
    const page = await open(url);
    const [first, second] = [0, 1].map((index) => page.locator('.rule').nth(index));
    await statesOf(first, '.active:not(.group)').toEqual(['code.seen', 'bill.open.new']);
    await texts(first, '.row.taken text').toEqual(['look.done']);
    await statesOf(page, '.state.denying').toEqual(['code.unseen', 'closed']);

    await page.getByRole('button', { name: /denied by review/ }).click();
    await statesOf(page, '.rule .active:not(.group)').toEqual(['code.unseen', 'bill.open.new', 'open']);
    await texts(page, '.blame').toEqual(['1 denied in code.unseen']);
    await page.keyboard.press('End');
    // This rule moves and denies before the loop comes to rest and reports the move.
    await page.getByRole('button', { name: /denied by never look/ }).click();
    await statesOf(second, '.active.denying').toEqual(['closed']);

    await first.getByRole('button', { name: 'Enlarge' }).click();
    await statesOf(page, '.chart .denying').toEqual(['code.unseen']);
  });

  it.each([
    [640, 'dark'],
    [1024, 'light'],
    [1280, 'light'],
    [1280, 'dark'],
    [1920, 'light'],
  ])(
    'keeps every text legible with many features and ten rules, at %i px in the %s theme',
    async (width, colorScheme) => {
      const { url, inspect, waitFor } = await serve();
      const spec = {
        guardrails: [function aGuardrailWithARatherLongName() {}, asyncGuardrail(async () => 'allow')],
        rules: [review, ...Array.from({ length: 9 }, (_, index) => rule.atMost('look', index + 1))],
        completion: { verify: () => ({ ok: true }), maxAttempts: 3 },
      };
      const options = { inspect, waitFor, store: memoryStore(), compaction: { windowTokens: 100_000 } };
      const script = [callEach('edit', 'look', 'look'), reply.text('ok')];
      await (await setUp(script, { spec, tools: [look, edit, pay], options })).loop.run('Go.');
      const page = await open(url, { colorScheme, viewport: { width, height: 800 } });
      if (width === 640) await press(page, 'Show chart');
      await texts(page, '.rule[open] summary b').toEqual(['review', 'at most 1 look']);
      expect([await page.locator('.rule').count(), await illegible(page)]).toEqual([10, []]);
    },
  );

  it('starts folded in a narrow window, where the timeline gets the room', async () => {
    const { url, inspect } = await serve();
    await playStory(inspect);
    const page = await open(url, { viewport: { width: 640, height: 800 } });
    await activeState(page).toBe('done');
    const room = async () => (await page.getByLabel('Timeline', { exact: true }).boundingBox()).height;
    await page.setViewportSize({ width: 1280, height: 800 });
    await page.getByRole('button', { name: 'Hide chart' }).waitFor();
    await page.setViewportSize({ width: 640, height: 800 });
    await page.getByRole('button', { name: 'Show chart' }).waitFor();
    const folded = await room();
    await press(page, 'Show chart');
    await counts(page).toEqual(STORY);
    expect(folded).toBeGreaterThan(Math.max(200, await room()));
  });

  it("lays out a user's own machine, keeps its names as text, and lets it be zoomed and dragged", async () => {
    const { url, inspect } = await serve();
    const machine = createMachine({
      initial: 'shut',
      states: { shut: { on: { [MARKUP]: 'open' } }, open: { initial: 'ajar', states: { ajar: {} } } },
    });
    createActor(machine, { inspect }).start().send({ type: MARKUP });
    const page = await open(url, { reducedMotion: 'reduce' });
    await activeState(page).toBe('open.ajar');
    await texts(page, '.row.taken text').toEqual([MARKUP]);
    expect(await illegible(page)).toEqual([]);

    const transform = () => page.locator('.chart svg > g').getAttribute('transform');
    const seen = new Set([await transform()]);
    await press(page, 'Zoom in');
    seen.add(await transform());
    await page.dragAndDrop('.chart svg', '.chart svg', {
      sourcePosition: { x: 300, y: 300 },
      targetPosition: { x: 200, y: 200 },
    });
    expect(seen.add(await transform()).size).toBe(3);
  });
});
