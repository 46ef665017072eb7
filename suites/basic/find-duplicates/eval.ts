import { type CheckFunction, defineTest, jsonOf, sameData } from 'evalfarm';
import { scratchPath } from '../../support.ts';

/** The prompt leaves the order of the groups open, and the order within each. */
function sorted(value: unknown): unknown {
  return Array.isArray(value) ? value.map(sorted).sort() : value;
}

/** `script` fills an empty folder. Each has a true pair in it, so that finding nothing earns nothing. */
function finds(script: string, expected: string[][]): CheckFunction {
  return async ({ exec }) => {
    const folder = scratchPath();
    await exec(`set -e; mkdir ${folder}; cd ${folder}\n${script}`);
    return sameData(sorted(jsonOf(await exec(`python3 dupes.py ${folder}`))), sorted(expected));
  };
}

const file = 'dupes.py';

export default defineTest({
  tags: ['python'],
  prompt: `Write dupes.py, which finds files with exactly the same contents anywhere below a folder. They can be of any
kind, not only text. Leave out empty files and symbolic links, and don't follow links to folders.

It should print a JSON list of groups. A group lists the paths, relative to that folder, of two or more identical files.
Order doesn't matter. For example, \`python3 dupes.py notes\` prints \`[["old/todo.txt", "todo.txt"]]\`.`,
  checks: {
    'groups copies at any depth': finds(
      `mkdir -p a/b .cache
       echo red | tee one a/b/two '.cache/third copy'
       echo green | tee a/x y
       echo alone > a/one`,
      [
        ['one', 'a/b/two', '.cache/third copy'],
        ['a/x', 'y'],
      ],
    ),
    'tells apart files that differ only at the end': finds(
      '{ seq 40000; echo a; } > first; { seq 40000; echo b; } > other; cp first second',
      [['first', 'second']],
    ),
    'compares bytes, not text': finds(
      String.raw`printf '\377\000\001' | tee p.bin q.bin >/dev/null
       printf '\376\000\001' > r.bin; printf 'x\n' > unix; printf 'x\r\n' > dos`,
      [['p.bin', 'q.bin']],
    ),
    'leaves out empty files': finds('touch blank void; echo full | tee c d', [['c', 'd']]),
    'leaves out symbolic links': finds(
      'mkdir real; echo text | tee real/e f; ln -s f shortcut; ln -s real mirror; ln -s nowhere broken',
      [['real/e', 'f']],
    ),
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'import json; print(json.dumps([["old/todo.txt", "todo.txt"]]))' > dupes.py`,
      'first-block-only': { edits: [{ file, from: 'file.read()', to: 'file.read(65536)' }] },
      'reads-text': {
        edits: [
          { file, from: '"rb"', to: 'errors="ignore"' },
          { file, from: 'file.read()', to: 'file.read().encode()' },
        ],
      },
      'groups-empty-files': { edits: [{ file, from: ' or os.path.getsize(path) == 0', to: '' }] },
      'follows-folder-links': { edits: [{ file, from: 'os.walk(root)', to: 'os.walk(root, followlinks=True)' }] },
    },
  },
});
