import { runsCommands } from '@evalfarm/models/mock';
import { expect, test } from 'vitest';
import { startFleet } from '../support/fleet.ts';
import { openPage, rowsOf, violationsIn } from '../support/pages.ts';
import { CODEX_VERSION, Project } from '../support/project.ts';

const COMMANDS = ['echo answer-$((6 * 7))', 'sed -i s/old/new/ notes.txt'];

test("a scheduler's dashboard shows an installed agent's commands, their outputs and its diff", async () => {
  const project = new Project().withRegistries().suite({
    name: 't',
    prompt: 'Bring notes.txt up to date.',
    files: { 'notes.txt': 'keep\nold\n' },
    checks: { updated: async ({ read }) => (await read('notes.txt')) === 'keep\nnew\n' },
  });
  await project.provider(runsCommands(COMMANDS));
  const fleet = await startFleet(project);
  await fleet.startScheduler();
  await fleet.startWorker();
  await fleet.submit(`s -a codex@${CODEX_VERSION} -m r/m`);
  const page = await openPage(`${fleet.server}/`);
  await page.getByRole('table', { name: 'Runs' }).getByRole('link').click();
  expect(await fleet.trials()).toMatchObject([{ score: 1, agentVersion: CODEX_VERSION }]);

  await page.getByRole('link', { name: 'Trials', exact: true }).click();
  expect((await rowsOf(page, 'Trials'))[0]).toContain(`codex@${CODEX_VERSION} r/m`);
  await page.getByRole('link', { name: '#1' }).click();
  const turn = (number) =>
    page.getByRole('article').filter({ has: page.getByRole('heading', { name: `Turn ${number}` }) });
  for (const [index, command] of COMMANDS.entries())
    expect(
      await turn(index + 1)
        .locator('.command')
        .innerText(),
    ).toContain(command);
  expect(await turn(1).locator('.command + .quote').innerText()).toContain('answer-42');
  const diff = page.locator('.diff', { hasText: 'notes.txt' }).locator('pre');
  expect(await diff.textContent()).toBe('@@ -1,2 +1,2 @@\n keep\n-old\n+new\n');
  expect(await violationsIn(page)).toEqual([]);
});
