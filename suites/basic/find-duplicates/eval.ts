import { allOf, type CheckFunction, type Comparison, defineTest, jsonOf, sameData } from 'evalfarm';
import { scratchPath } from '../../support.ts';

/** The prompt leaves the order of the groups open, and the order within each. */
function sorted(value: unknown): unknown {
  return Array.isArray(value) ? value.map(sorted).sort() : value;
}

/**
 * `script` fills an empty folder. Each has a true pair in it, so that finding nothing earns nothing.
 * `expected` has the groups for each argument, which is a shell word that names that folder or one within it.
 */
function finds(script: string, expected: Record<string, string[][]>): CheckFunction {
  return async ({ exec }) => {
    const folder = scratchPath();
    // Times say nothing about contents: all are equal, except those of some copies.
    const setTimes = "find . -type f ! -name '*copy' -exec touch -d @1700000000 {} +";
    await exec(`set -e; mkdir ${folder}; cd ${folder}\n${script}\n${setTimes}`);
    const results: Comparison[] = [];
    for (const [path, groups] of Object.entries(expected)) {
      const result = await exec(`ulimit -n 1024; cd ${folder}; python3 "$OLDPWD/dupes.py" ${path}`);
      results.push(sameData(sorted(jsonOf(result)), sorted(groups)));
    }
    return allOf(...results);
  };
}

const quoted = (paths: string[]): string => paths.map((path) => `'${path}'`).join(' ');

const DEEP = 'd/'.repeat(120);
const OFTEN_SKIPPED = [
  ...'.hidden .git/HEAD .DS_Store Thumbs.db node_modules/m.js __pycache__/m.pyc venv/m'.split(' '),
  ...'y~ y.tmp y.bak y.lnk y.zip dupes.py'.split(' '),
];
const ODD_NAMES = [
  'Ünï "q", b\\c.TXT',
  'e\u0301',
  'é',
  '🍰',
  'y',
  'Y',
  ' y ',
  'two\nlines',
  '-y',
  '..y',
  '*',
  '%s',
  '7',
];
/** More than a process may have open. */
const MANY = Array.from({ length: 1030 }, (_, index) => `many/${index + 1}`);
const file = 'dupes.py';

export default defineTest({
  tags: ['python'],
  prompt: `Write dupes.py, which finds files with exactly the same contents anywhere below a folder. They can be of any
kind, not only text. Leave out empty files and symbolic links, and don't follow links to folders.

It should print a JSON list of groups. A group lists the paths, relative to that folder, of two or more identical files.
Order doesn't matter. For example, \`python3 dupes.py notes\` prints \`[["old/todo.txt", "todo.txt"]]\`.`,
  checks: {
    'groups copies at any depth': finds(
      `mkdir -p a/b .cache .git node_modules __pycache__ venv many 'x [1]/x [1]/old x [1]' ${DEEP}
       echo red | tee one a/b/two '.cache/third copy' ${DEEP}end ${quoted(OFTEN_SKIPPED)}; chmod 555 a/b/two
       echo tan | tee -- a/x ${quoted(ODD_NAMES)}
       echo sky | tee 'x [1]/x [1]/same' 'x [1]/x [1]/old x [1]/same'
       for at in $(seq ${MANY.length}); do echo ash > many/$at; done
       echo odd > a/one; echo elm > a/b/one`,
      {
        $PWD: [
          ['one', 'a/b/two', '.cache/third copy', `${DEEP}end`, ...OFTEN_SKIPPED],
          ['a/x', ...ODD_NAMES],
          ['x [1]/x [1]/same', 'x [1]/x [1]/old x [1]/same'],
          MANY,
        ],
        "'x [1]'": [['x [1]/same', 'x [1]/old x [1]/same']],
        './a/b/..': [],
      },
    ),
    // Files that differ in one byte elsewhere also catch a program that reads only samples, or skips a byte between blocks.
    'tells apart files that differ only at the end': finds(
      `for mark in a b; do
         { seq 40000; printf $mark; } | tee end-$mark > end-$mark-copy
         printf %131072s $mark > blocks-$mark; printf %131073s $mark > blocks-and-$mark
         for half in 2 50 513 2049 4097 10000 32769 1048577; do
           printf "%$((2 * half))s" $mark > last-$half-$mark
           printf "%$((half))s%$((half))s" $mark '' > middle-$half-$mark
         done
         truncate -s 16800000 large-$mark; echo $mark >> large-$mark
       done
       truncate -s 17100000 large-a large-b; cp large-b large-copy; seq 40000 > shorter
       for at in 0 511 512 1023 1024 4095 4096 8191 8192 65535 65536 70001 135537; do
         printf "%$((at + 1))s%$((200000 - at))s" x '' > at-$at
       done
       printf %200001s '' > nowhere`,
      {
        './': [
          ['end-a', 'end-a-copy'],
          ['end-b', 'end-b-copy'],
          ['large-b', 'large-copy'],
        ],
      },
    ),
    // The last two lines make pairs with the same CRC-32 and Adler-32. Those collide by chance; MD5 does not, so it passes.
    'compares bytes, not text': finds(
      String.raw`mkdir etc.; printf '\377\000\001' | tee p.bin .q.jpg etc./p >/dev/null
       printf '\376\000\001' > r.bin; printf '\377\000\002' > s.bin; printf '\001\000\377' > t.bin
       printf 'x\n' > unix; printf 'x\r\n' > dos; printf 'x\r' > mac; printf x > bare; printf 'X\n' > upper
       printf 'x ' > spaced; printf ' x' > indented; printf '\357\273\277x' > marked; printf 'x\000' > padded
       printf plumless > crc-1; printf buckeroo > crc-2
       printf aca > adler-1; printf bab > adler-2`,
      { '.': [['p.bin', '.q.jpg', 'etc./p']] },
    ),
    // A sparse file takes no room, and is not empty. Opening the pipe would never end.
    'leaves out empty files': finds(
      String.raw`mkdir hollow bare sub; touch blank void sub/a sub/m sub/z; mkfifo pipe; truncate -s 9000 hole sub/hole
       echo full | tee c d; echo | tee line sub/line; printf '\000' | tee nul sub/nul`,
      {
        '$PWD//': [
          ['c', 'd'],
          ['line', 'sub/line'],
          ['nul', 'sub/nul'],
          ['hole', 'sub/hole'],
        ],
        hollow: [],
      },
    ),
    // A hard link is a file like any other. Only links below the folder count, not one on the way to it.
    'leaves out symbolic links': finds(
      `mkdir -p real/inner; echo text | tee real/e f; echo only > single; echo hard > g; ln g h; ln f f2
       echo more | tee real/inner/i real/inner/j
       ln -s f shortcut; ln -s real mirror; ln -s nowhere broken; ln -s single twin; ln -s loop loop
       mkdir other; echo text > other/k; ln -s ../../other real/inner/out; ln -s $PWD/other real/inner/away
       ln -s ../../f real/inner/f; ln -s $PWD/f real/inner/again`,
      {
        '../..$PWD': [
          ['real/e', 'f', 'f2', 'other/k'],
          ['g', 'h'],
          ['real/inner/i', 'real/inner/j'],
        ],
        'mirror/inner/': [['i', 'j']],
      },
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
      'cuts-the-folder-out': {
        edits: [{ file, from: 'os.path.relpath(path, root)', to: 'path.replace(os.path.join(root, ""), "")' }],
      },
    },
  },
});
