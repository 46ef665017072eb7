import { archiveEntries } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { addEntry } from '../guest/relay/snapshot.ts';
import { makeArchive } from '../snapshots/archive.ts';
import { copyTree } from './copy-tree.ts';

async function copied(...headers) {
  const source = await makeArchive(async (tar) => {
    for (const header of headers) await addEntry(tar, { ...header, name: `app/${header.name}` });
  });
  const omitted = [];
  const options = {
    from: 'app',
    to: 'app',
    isExcluded: (path) => path === 'excluded',
    onOmitted: (path) => omitted.push(path),
  };
  const copy = await makeArchive(async (tar) => void (await copyTree(source, tar, options)));
  const kept = [];
  for await (const { header } of archiveEntries(copy.stream())) kept.push(`${header.type} ${header.name}`);
  return { kept, omitted };
}

const hardLink = (name, first) => ({ name, type: 'link', linkname: `app/${first}` });

test('a second name of a symbolic link is judged from its own folder', async () => {
  const link = { name: 'a/b/l', type: 'symlink', linkname: '../../tests/want' };
  expect(await copied(link, hardLink('out', link.name), hardLink('a/b/m', link.name))).toEqual({
    kept: ['symlink app/a/b/l', 'symlink app/a/b/m'],
    omitted: ['out'],
  });
});

test('a second name of something that is left out is left out too, unless that was only excluded', async () => {
  const python = { name: 'python', type: 'symlink', linkname: '/usr/bin/python3' };
  const entries = [python, { name: 'pipe', type: 'fifo' }, { name: 'excluded' }];
  const links = [hardLink('p', 'python'), hardLink('q', 'pipe'), hardLink('r', 'excluded'), hardLink('s', 'excluded')];
  expect(await copied(...entries, ...links)).toEqual({
    kept: ['file app/r', 'link app/s'],
    omitted: ['python', 'pipe', 'p', 'q'],
  });
});
