import { expect, test } from 'vitest';
import { audit } from './audit.ts';

test('a check that the reference always fails is reported for the reference, not for the git-history probe', async () => {
  const checks = [{ name: 'c', weight: 1, score: 0, reason: null }];
  const trial = (agent, index) => ({ trial: `r.${index}`, test: 't', agent, model: null, checks });
  const { findings } = await audit(['reference', 'reference', 'git-history'].map(trial));
  expect(findings).toMatchObject([{ kind: 'always-fails', targets: ['reference'], trials: 2 }]);
});
