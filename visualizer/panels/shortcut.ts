/** Whether a key press is for the page, and not for a field, a dialog or the browser. */
export function isShortcut({ target, altKey, ctrlKey, metaKey }: KeyboardEvent): boolean {
  const isTyping = (target as Element).matches('textarea, select, dialog *, input:not([type=range])');
  return !(isTyping || altKey || ctrlKey || metaKey);
}
