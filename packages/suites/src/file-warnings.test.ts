import { beforeEach, expect, test } from 'vitest';
import { commit, load, makeRoot, write } from '../test-support/repositories.ts';

beforeEach(makeRoot);

test('files that look like secrets, or that git ignores, get a warning', async () => {
  commit('r', { '.gitignore': '.env\n*.log\n', 't/files/kept.log': '' });
  const files = { '.env': 'A=1', '.env.example': '', 'a.log': '', 'a.py': `key = "AKIA${'A'.repeat(16)}"`, 'b.py': '' };
  write('r/t/files', files);
  expect((await load({}, {}, 'r/t')).warnings).toEqual([
    expect.stringContaining('looks like a secret: .env, a.py.'),
    expect.stringContaining('another clone lacks: a.log.'),
  ]);
});

test('a committed secret, and an exclude that matches nothing, get warnings', async () => {
  const id = commit('r', { '.env': 'A=1', '.env.example': 'A=', '.npmrc': 'fund=false', 'docs/a': 'a' });
  const fields = { repository: '../r', commit: id };
  expect((await load({ ...fields, exclude: ['doks', 'docs'] })).warnings).toEqual([
    expect.stringContaining('exclude: "doks" matches no file'),
    expect.stringContaining('looks like a secret: .env. '),
  ]);
  expect((await load({ ...fields, exclude: ['.env'] })).warnings).toEqual([]);
});
