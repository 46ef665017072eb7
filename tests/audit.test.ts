import { expect, test } from 'vitest';
import { openPage, rowsOf, startView } from './support/pages.ts';
import { ScriptedStore, target } from './support/scripted-store.ts';

test('the command and the page name the tests that do not help to rank the targets', async () => {
  const project = new ScriptedStore();
  const names = ['a', 'b', 'c', 'd', 'e', 'easy', 'reversed'];
  const plan = await project.plan(Object.fromEntries(names.map((name) => [name, {}])), [
    target('strong'),
    target('weak'),
  ]);
  const { id } = project.run(plan, ({ test, model }) =>
    Number(test === 'easy' || model.includes(test === 'reversed' ? 'weak' : 'strong')),
  );
  expect((await project.json('audit')).tests).toEqual([
    { kind: 'weaker-do-better', test: 'reversed', targets: 2, stronger: 0, weaker: 1 },
    { kind: 'all-pass', test: 'easy', targets: 2, stronger: 1, weaker: 1 },
  ]);
  expect((await project.output('audit')).stdout).toContain(
    'reversed  2 targets  the weaker half scores 1.00, and the stronger 0.00',
  );

  const page = await openPage(`${(await startView(project)).url}#/runs/${id}/audit`);
  await page.getByRole('button', { name: 'Weaker do better (1)' }).click();
  expect(await rowsOf(page, 'Tests')).toEqual([['reversed', '2', '0.00', '1.00']]);
});
