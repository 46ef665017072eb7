import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeEntry } from '@evalfarm/suites';
import { expect, onTestFinished, test } from 'vitest';
import { readProject } from './project.ts';

function folderWith(paths, gitignore = '') {
  const folder = mkdtempSync(join(tmpdir(), 'project-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const path of [...paths, '.gitignore']) writeEntry(join(folder, path), { bytes: Buffer.from(gitignore) });
  return folder;
}

const pathsIn = (folder) => [...readProject(folder, {}).files.keys()].slice(1);

test('only source files are read from a secrets folder', () => {
  const folder = folderWith(['secrets/db_password.txt', 'app/credentials/prod.json', 'app/credentials/load.py']);
  expect(pathsIn(folder)).toEqual(['app/credentials/load.py']);
});

test('files that git does not ignore are read: those in another letter case, and tracked ones', () => {
  const folder = folderWith(['app/manifest/a.py', 'MANIFEST', 'src/lib/old.py', 'src/lib/new.py'], 'MANIFEST\nlib/\n');
  for (const args of ['init -q', 'config core.ignorecase false', 'add -f src/lib/old.py'])
    execFileSync('git', args.split(' '), { cwd: folder });
  expect(pathsIn(folder)).toEqual(['app/manifest/a.py', 'src/lib/old.py']);
});
