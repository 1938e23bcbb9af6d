/** Other makers' models behind this protocol. Their thinking is bound to nothing, and some insist on having it back. */
const OTHER_MAKERS = /deepseek|kimi|minimax|glm|qwen|mimo|gpt/i;
/** The family may stand before or after the version, and a date is no minor version. */
const CLAUDE = /claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d)(?!\d))?(?!\d)/i;

/** The version in the name of a Claude model, however a cloud or a gateway spells it. */
export function claudeVersion(model: string): number | undefined {
  const [, major, minor = 0] = CLAUDE.exec(model) ?? [];
  return major === undefined ? undefined : Number(`${major}.${minor}`);
}

/** Whether the model refuses thinking whose prefix has changed. It is undefined if the name does not tell. */
export function bindsThinking(model: string): boolean | undefined {
  const version = claudeVersion(model);
  if (version !== undefined) return version >= 5.1;
  return OTHER_MAKERS.test(model) ? false : undefined;
}
