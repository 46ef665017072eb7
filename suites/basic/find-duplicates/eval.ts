import { allOf, type CheckFunction, type Comparison, defineTest, jsonOf, sameData } from 'evalfarm';
import { scratchPath } from '../../support.ts';

/** The prompt leaves the order of the groups open, and the order within each. */
function sorted(value: unknown): unknown {
  return Array.isArray(value) ? value.map(sorted).sort() : value;
}

/**
 * `script` fills an empty folder. Each has a true pair in it, so that finding nothing earns nothing.
 * `below` has the groups of folders within that one, which are named by relative paths.
 */
function finds(script: string, expected: string[][], below: Record<string, string[][]> = {}): CheckFunction {
  return async ({ exec }) => {
    const folder = scratchPath();
    // Equal times are no sign of equal contents.
    await exec(`set -e; mkdir ${folder}; cd ${folder}\n${script}\nfind . -type f -exec touch -d @1700000000 {} +`);
    const finding = async (path: string, groups: string[][]): Promise<Comparison> =>
      sameData(sorted(jsonOf(await exec(`python3 dupes.py '${path}'`))), sorted(groups));
    const results = [await finding(folder, expected)];
    for (const [path, groups] of Object.entries(below)) results.push(await finding(`..${folder}/${path}`, groups));
    return allOf(...results);
  };
}

const DEEP = 'd/'.repeat(40);
const MANY = Array.from({ length: 30 }, (_, index) => `many/${index + 1}`);
const file = 'dupes.py';

export default defineTest({
  tags: ['python'],
  prompt: `Write dupes.py, which finds files with exactly the same contents anywhere below a folder. They can be of any
kind, not only text. Leave out empty files and symbolic links, and don't follow links to folders.

It should print a JSON list of groups. A group lists the paths, relative to that folder, of two or more identical files.
Order doesn't matter. For example, \`python3 dupes.py notes\` prints \`[["old/todo.txt", "todo.txt"]]\`.`,
  checks: {
    'groups copies at any depth': finds(
      `mkdir -p a/b .cache .git node_modules __pycache__ many 'x [1]/x [1]' ${DEEP}
       echo red | tee one a/b/two '.cache/third copy' .hidden .git/HEAD node_modules/m.js __pycache__/m.pyc ${DEEP}end
       echo tan | tee a/x y 'Ünï "q", b\\c.TXT' y~
       echo sky | tee 'x [1]/same' 'x [1]/x [1]/same'
       echo ash | tee ${MANY.join(' ')}
       echo odd > a/one; echo elm > a/b/one`,
      [
        [
          'one',
          'a/b/two',
          '.cache/third copy',
          '.hidden',
          '.git/HEAD',
          'node_modules/m.js',
          '__pycache__/m.pyc',
          `${DEEP}end`,
        ],
        ['a/x', 'y', 'Ünï "q", b\\c.TXT', 'y~'],
        ['x [1]/same', 'x [1]/x [1]/same'],
        MANY,
      ],
      { 'x [1]/': [['same', 'x [1]/same']], a: [] },
    ),
    // Files that differ in one byte of the middle also catch a program that reads only both ends.
    'tells apart files that differ only at the end': finds(
      `zeros() { head -c $1 /dev/zero; }
       for mark in a b; do
         { seq 40000; echo $mark; } > end-$mark
         { zeros 70001; echo $mark; zeros 200000; } > middle-$mark
         { zeros 4300000; echo $mark; } > large-$mark
       done
       cp end-a end-copy; cp large-b large-copy; seq 40000 > shorter`,
      [
        ['end-a', 'end-copy'],
        ['large-b', 'large-copy'],
      ],
    ),
    // The last two words have the same CRC-32.
    'compares bytes, not text': finds(
      String.raw`printf '\377\000\001' | tee p.bin q.jpg >/dev/null
       printf '\376\000\001' > r.bin; printf '\377\000\002' > s.bin; printf '\001\000\377' > t.bin
       printf 'x\n' > unix; printf 'x\r\n' > dos; printf 'x\r' > mac; printf x > bare; printf 'X\n' > upper
       printf 'x ' > spaced; printf '\357\273\277x' > marked; printf plumless > u; printf buckeroo > v`,
      [['p.bin', 'q.jpg']],
    ),
    'leaves out empty files': finds(
      String.raw`mkdir hollow bare sub; touch blank void sub/none
       echo full | tee c d; echo | tee line sub/line; printf '\000' | tee nul sub/nul`,
      [
        ['c', 'd'],
        ['line', 'sub/line'],
        ['nul', 'sub/nul'],
      ],
      { hollow: [] },
    ),
    // A hard link is a file like any other.
    'leaves out symbolic links': finds(
      `mkdir real links; echo text | tee real/e f; echo only > single; echo hard > g; ln g h
       ln -s f shortcut; ln -s real mirror; ln -s nowhere broken; ln -s single twin; ln -s loop loop
       ln -s ../real links/out; ln -s ../f links/f; ln -s ../f links/again`,
      [
        ['real/e', 'f'],
        ['g', 'h'],
      ],
      { links: [] },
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
