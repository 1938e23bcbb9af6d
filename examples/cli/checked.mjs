import { agent, rule } from 'loopchart';

export default agent('fixer', {
  rules: [rule.requires('edit', { after: 'read', key: 'path' }), rule.beforeDone('bash', { after: ['edit', 'write'] })],
});

export const claims = [rule.requires('edit', { after: 'read' })];
