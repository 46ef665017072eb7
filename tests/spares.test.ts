import { expect, onTestFinished, test } from 'vitest';
import { rigFor } from './support/fleet.ts';
import { agentsOf, containersOf, docker, gate, Project, runIdIn, until } from './support/project.ts';

const shortId = async ({ exec }) => ({ score: 1, reason: (await exec('hostname')).stdout.trim() });

/** Its model answers each prompt only once that prompt's gate is opened. */
async function held(...tests) {
  const project = new Project().suite(...tests.map((one) => ({ prompt: one.name, checks: { shortId }, ...one })));
  const gates = Object.fromEntries(tests.map(({ name }) => [name, gate()]));
  for (const { open } of Object.values(gates)) onTestFinished(open);
  await project.provider(({ prompt }) => gates[prompt].opened.then(() => ({ text: 'done' })));
  return { project, gates };
}

test.each([
  ['is the one that grades', false],
  ['is replaced if it has died, at no cost to the trial', true],
])('the grading container that starts while the agent works %s', async (_, isKilled) => {
  const { project, gates } = await held({ name: 't' });
  const { output, done } = project.start('run s -m o/m');
  await until(() => project.requests.length === 1);
  const waiting = () => containersOf(runIdIn(output.stderr), 'label=evalfarm.role=grading', 'status=running');
  await until(() => waiting().length === 1);
  const [spare] = waiting();
  if (isKilled) docker('kill', spare);
  gates.t.open();
  await done;
  const [trial] = await project.trials();
  expect(trial).toMatchObject({ score: 1, attempts: 1, notes: [] });
  expect(trial.checks[0].reason === spare).toBe(!isKilled);
  expect(containersOf(trial.run)).toEqual([]);
});

test("a long trial's spare goes to the next trial that it fits, and is removed if there is none", async () => {
  const inPlace = { grading: 'in-place' };
  const { project, gates } = await held(
    { name: 'first', ...inPlace },
    { name: 'same', ...inPlace },
    { name: 'smaller', ...inPlace, limits: { memory: '256m' } },
  );
  const rig = await rigFor(project);
  await rig.startScheduler();
  await rig.startWorker(['--slots', '1']);
  const run = await rig.submit('s -m o/m');
  const spares = [];
  for (const [index, name] of ['first', 'same'].entries()) {
    await until(() => project.requests.length > index && agentsOf(run).length === 1);
    const [own] = agentsOf(run);
    await until(() => agentsOf(run).length === 2);
    spares.push(agentsOf(run).find((id) => id !== own));
    gates[name].open();
  }
  gates.smaller.open();
  const [, same, smaller] = (await rig.trials()).map(({ checks }) => checks[0].reason);
  expect(same).toBe(spares[0]);
  expect(spares).not.toContain(smaller);
  await until(() => containersOf(run).length === 0);
});
