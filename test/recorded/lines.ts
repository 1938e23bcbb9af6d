const RANDOM_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<=\d\.)[\da-f]{8}\b/g;

/** Newer versions of Node add this to the message of `JSON.parse`. */
const LINE_AND_COLUMN = / \(line \d+ column \d+\)/g;

/** A value as one line of JSON, with sorted keys and no random id. A checkpoint is opaque, so only its presence shows. */
export function line(value) {
  const text = JSON.stringify(value, (key, item) => {
    if (key === 'checkpoint' && item) return 'opaque';
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return text.replace(RANDOM_ID, 'RANDOM').replace(LINE_AND_COLUMN, '');
}

export function requestLines({ model, stream, failedCallIds, tools, messages }, ms) {
  const names = tools.map((tool) => tool.function?.name ?? tool.name);
  return [`${ms} ms`, line({ model, stream, failedCallIds }), line(names), ...messages.map(line)];
}

export function outcomeLines({ result: { messages, toolCalls, ...result }, ...outcome }) {
  return [line(outcome), line(result), ...toolCalls.map(line), ...messages.map(line)];
}

/** An outcome's event is in the list for its place. Its content is compared with the other outcomes. */
export function eventLine(event) {
  return line(event.type === 'outcome' ? { type: 'outcome', status: event.outcome.status } : event);
}
