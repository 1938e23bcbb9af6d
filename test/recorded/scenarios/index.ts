import { CALLS } from './calls.js';
import { ENDINGS } from './endings.js';
import { MODEL } from './model.js';
import { PAUSES } from './pauses.js';
import { TEAMS } from './teams.js';

/**
 * A scenario has a `script` of replies, and may have a `spec`, `options`, a `prompt`, a `history`, a `team` or `asTools`
 * (each member is a scenario), a `host`, an `answer` to give after `answerAfterMs`, `events` for a live actor,
 * `cancelAtMs`, `cancelIn` and a `storeFault`. Its name is the key of its records.
 */
export const SCENARIOS = { ...MODEL, ...CALLS, ...ENDINGS, ...PAUSES, ...TEAMS };
