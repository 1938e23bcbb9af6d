import { contenderOf, parts } from './loopchart.js';

/** @param {import('../task.js').Rig} rig @returns {Promise<import('../task.js').Contender>} */
export async function setUp(rig) {
  const { reader, options, toolkit } = await parts(rig);
  return contenderOf(reader.loop({ ...options, transport: 'fetch' }, toolkit));
}
