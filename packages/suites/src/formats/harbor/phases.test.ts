import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PUBLIC_HOSTS } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { loadSuites } from '../../load.ts';

test("services start with the environment's network, even if the agent has none", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'harbor-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries({
    'task.toml': '[agent]\nnetwork_mode = "no-network"',
    'instruction.md': 'i',
    'environment/Dockerfile': 'FROM x',
    'environment/docker-compose.yaml': 'services: { db: { image: x } }',
    'tests/test.sh': 'true',
  })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const [{ spec }] = (await loadSuites(['.'], folder)).tests;
  expect(spec).toMatchObject({ network: { agent: [] }, steps: [{ setUpHosts: [PUBLIC_HOSTS] }] });
});
