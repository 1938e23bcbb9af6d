/**
 * Clicks the first button of this name in the instant that the page changes to have `count` of them, and holds `text`.
 * So lands a click that was already on its way, however slow the machine. What it gives waits until that has happened.
 */
export async function clickOnSight(page, name, { count = 1, text = '' } = {}) {
  const watch = await page.evaluateHandle(
    ([name, count, text]) => ({
      clicked: new Promise((resolve) => {
        new MutationObserver((_, observer) => {
          const buttons = [...document.querySelectorAll('button')].filter((each) => each.textContent === name);
          if (buttons.length !== count || !document.body.innerText.includes(text)) return;
          observer.disconnect();
          resolve(buttons[0].click());
        }).observe(document.body, { childList: true, characterData: true, subtree: true });
      }),
    }),
    [name, count, text],
  );
  return () => watch.evaluate(({ clicked }) => clicked);
}
