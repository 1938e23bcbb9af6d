/** A `soul` that throws ends every run at its start, so a test that went on would check nothing. */
export class SoulError extends TypeError {
  constructor(
    readonly reason: string,
    when = 'as the run began',
  ) {
    super(`The agent's soul threw ${when}: ${reason}\nIf it reads run.context, pass \`context\` beside \`agent\`.`);
  }
}
