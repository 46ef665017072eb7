import { runsCommands } from '@evalfarm/models/mock';
import { expect, test } from 'vitest';
import { CODEX_VERSION, Project } from '../support/project.ts';
import { buildSweBenchImage, FIX, instanceRow } from '../support/swebench.ts';

// Codex runs its commands in a login shell.
test("an installed agent resolves a SWE-bench instance, with the instance's Python", async () => {
  buildSweBenchImage();
  const project = new Project({ 'rows.jsonl': JSON.stringify(instanceRow('calc')) }).withRegistries();
  await project.provider(runsCommands([`command -v python | grep -q envs/testbed && { ${FIX}; }`]));
  const { calc } = await project.sweep(`rows.jsonl -a codex@${CODEX_VERSION} -m r/m`);
  expect(calc).toMatchObject({ passed: true, ended: 'end_turn' });
});
