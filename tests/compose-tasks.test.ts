// `harbor run --ek auto_mounting=true` gives each of these tasks 1 with its solution, and 0 with none.
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { productPath } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { docker, partsOf } from './support/docker.ts';
import { Project } from './support/project.ts';

const TASKS = productPath('tests/fixtures/compose');

test('tasks with a Compose file get the rewards that Harbor gives', async () => {
  docker('tag', defaultImage(), 'evalfarm-test-base');
  const project = new Project();
  cpSync(TASKS, join(project.dir, 'tasks'), { recursive: true });
  await project.cli('run tasks -a reference -a nop --allow-network');
  const trials = await project.trials();

  const found = trials.map(({ test, agent, score, error }) => `${test} ${agent} ${score ?? error.message}`);
  expect(found.sort()).toEqual(readdirSync(TASKS).flatMap((name) => [`${name} nop 0`, `${name} reference 1`]));
  expect(partsOf(trials[0].worker)).toEqual([]);
});
