import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { GiB, STORED_IMAGE } from '@evalfarm/shared';
import { mergeLayers, packEntries, readLayer } from '@evalfarm/shared/layers';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { FolderWriter } from './files.ts';
import { sendChanges } from './snapshot.ts';
import { WorkspaceWatcher } from './workspace.ts';

const top = fs.mkdtempSync(join(tmpdir(), 'workspace-'));
afterAll(() => fs.rmSync(top, { recursive: true }));
const newFolder = () => fs.mkdtempSync(join(top, 'w'));

function watch(workdir, limits = {}) {
  const watcher = new WorkspaceWatcher({
    workdir,
    diskBytes: GiB,
    maxChanges: 1000,
    storedImage: STORED_IMAGE,
    ...limits,
  });
  return async (remembers = false) => {
    const { changes, report } = await watcher.changes({ remembers });
    const pipe = new PassThrough();
    const [archive] = await Promise.all([buffer(pipe), sendChanges(workdir, changes, pipe, { isUndated: remembers })]);
    return { archive, report, names: changes.map(({ name, type }) => `${type} ${name}`) };
  };
}

async function restored(...archives) {
  const folder = newFolder();
  const owner = { uid: process.getuid(), gid: process.getgid() };
  for (const archive of archives)
    await new FolderWriter(folder, owner, { isExact: true }).unpack(Readable.from([archive]), { maxBytes: GiB });
  return folder;
}

/** Each path with its mode and content. Names of one file share a number. */
function treeOf(root, modeMask = 0o7777) {
  const inodes = [];
  const describe = (path) => {
    const stats = fs.lstatSync(path);
    if (stats.isSymbolicLink()) return { linkTo: fs.readlinkSync(path) };
    const mode = stats.mode & modeMask;
    if (stats.isFile())
      return { mode, text: fs.readFileSync(path, 'latin1'), file: inodes.push(stats.ino) && inodes.indexOf(stats.ino) };
    const names = fs.readdirSync(path).sort();
    return { mode, entries: names.map((name) => [name, describe(join(path, name))]) };
  };
  return describe(root);
}

const name = fc.constantFrom('a', 'b', '.wh.a', 'é\n', 'long'.repeat(40));
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const text = fc.constantFrom('', 'one', 'two', '\0\0\0', `${'\0'.repeat(300_000)}x`);

function replace(at) {
  fs.mkdirSync(dirname(at), { recursive: true });
  fs.rmSync(at, { recursive: true, force: true });
  return at;
}

const EDITS = {
  write: ({ at, text }) => fs.writeFileSync(replace(at), text),
  folder: ({ at }) => fs.mkdirSync(replace(at)),
  symlink: ({ at }) => fs.symlinkSync('no/where', replace(at)),
  remove: ({ old }) => fs.rmSync(old, { recursive: true }),
  rename: ({ old, at }) => fs.renameSync(old, replace(at)),
  hardLink: ({ old, at }) => fs.linkSync(old, replace(at)),
  chmod: ({ old, mode }) => fs.chmodSync(old, mode),
  chmodTop: ({ root, mode }) => fs.chmodSync(root, mode),
  'overwrite, keeping the size and the date': ({ old }) => {
    const { size, mtime } = fs.statSync(old);
    fs.writeFileSync(old, 'z'.repeat(size));
    fs.utimesSync(old, mtime, mtime);
  },
  swap: ({ root }) => {
    for (const [from, to] of ['at', 'ba', 'tb']) fs.renameSync(join(root, from), join(root, to));
  },
};

const edits = fc.array(
  fc.record({
    kind: fc.constantFrom('write', 'write', ...Object.keys(EDITS)),
    path,
    text,
    pick: fc.nat(),
    mode: fc.constantFrom(0o700, 0o755, 0o1777, 0o2750, 0o4711),
  }),
  { maxLength: 25, size: 'max' },
);

function apply(root, list) {
  for (const edit of list) {
    const existing = fs.readdirSync(root, { recursive: true }).sort();
    const old = join(root, existing[edit.pick % existing.length] ?? 'a');
    try {
      EDITS[edit.kind]({ ...edit, root, old, at: join(root, edit.path) });
    } catch (error) {
      // An edit may not fit the tree, such as a write below a file.
      if (!error.syscall) throw error;
    }
  }
}

test('applying a snapshot to the starting files reproduces the tree, and so does reading it from the archives', async () => {
  const property = fc.asyncProperty(edits, edits, edits, async (image, setup, work) => {
    const root = newFolder();
    const snapshot = watch(root);
    const archives = [];
    for (const list of [image, setup, work]) {
      apply(root, list);
      if (list === image) fs.chmodSync(root, 0o700);
      archives.push((await snapshot(list !== work)).archive);
    }
    expect(treeOf(await restored(...archives))).toEqual(treeOf(root));

    const merged = mergeLayers(await Promise.all(archives.map((archive) => readLayer(archive))));
    const unpacked = await restored(await packEntries([...merged.values()]));
    expect(treeOf(unpacked).entries).toEqual(treeOf(root, 0o777).entries);
  });
  await fc.assert(property, { seed: 17, numRuns: 80 });
}, 60_000);

test("a file's date is kept to the millisecond, since make compares it with that of the setup's output", async () => {
  const root = newFolder();
  fs.writeFileSync(join(root, 'source'), 'x');
  fs.utimesSync(join(root, 'source'), 1_700_000_000.75, 1_700_000_000.75);
  const folder = await restored((await watch(root)()).archive);
  expect(fs.statSync(join(folder, 'source')).mtimeMs).toBe(1_700_000_000_750);
});

test('a snapshot holds only what changed', async () => {
  const root = newFolder();
  for (const file of ['src/a', 'src/b', 'old/deep/c', 'was-a-file']) fs.writeFileSync(replace(join(root, file)), 'x');
  const snapshot = watch(root);
  await snapshot(true);
  expect((await snapshot()).names).toEqual([]);

  fs.writeFileSync(join(root, 'src/a'), 'y');
  fs.rmSync(join(root, 'old'), { recursive: true });
  fs.mkdirSync(replace(join(root, 'was-a-file')));
  expect((await snapshot()).names).toEqual(['directory was-a-file', 'deleted old', 'file src/a']);
});

test('past the disk limit the largest files are left out, and hard links count once', async () => {
  const root = newFolder();
  fs.writeFileSync(join(root, 'large'), Buffer.alloc(600));
  fs.writeFileSync(join(root, 'small'), 'x');
  fs.linkSync(join(root, 'large'), join(root, 'link'));
  const snapshot = watch(root, { diskBytes: 1000 });
  expect((await snapshot()).report).toMatchObject({ isOverDiskLimit: false, omittedCount: 0 });

  fs.appendFileSync(join(root, 'large'), Buffer.alloc(400));
  expect(await snapshot()).toMatchObject({
    names: ['deleted large', 'deleted link', 'file small'],
    report: { isOverDiskLimit: true, omittedCount: 2 },
  });
});
