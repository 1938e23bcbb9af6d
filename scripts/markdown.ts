export function fenced(info: string, body: string): string {
  // A fence must be longer than any that the body holds.
  const fence = '`'.repeat(Math.max(2, ...(body.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}${info}\n${body}\n${fence}`;
}
