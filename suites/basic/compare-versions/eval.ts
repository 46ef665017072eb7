import { type CheckFunction, defineTest, evalNode, sameData } from 'evalfarm';

const LOAD = `const { compareVersions } = await load('./versions.js');`;

/** Each claim reads like "1.0.0 < 2.0.0". It is tried both ways round, and only the result's sign counts. */
function holds(...claims: string[]): CheckFunction {
  const source = `${LOAD}
    return ${JSON.stringify(claims.map((claim) => claim.split(/ [<=] /)))}.map(([a, b]) => {
      const [there, back] = [compareVersions(a, b), compareVersions(b, a)];
      if (there === 0 && back === 0) return a + ' = ' + b;
      if (there < 0 && back > 0) return a + ' < ' + b;
      return a + ' against ' + b + ' gave ' + there + ', and the reverse gave ' + back;
    });`;
  return async (context) => sameData(await evalNode(context, source), claims);
}

const file = 'versions.js';

export default defineTest({
  tags: ['javascript'],
  prompt: `Write versions.js, an ES module without packages that exports \`compareVersions(a, b)\` for use with sort():
it returns a negative number if a is older, a positive one if it is newer, and 0 if they rank the same. For example,
\`compareVersions('1.2.0', '1.10.0')\` is negative.

- A version is three numbers joined by dots, then an optional \`-prerelease\`, then an optional \`+build\`. Each of
  those two is one or more labels joined by dots, and a label is one or more letters, digits and hyphens. Throw a
  TypeError for anything else.
- The three numbers decide first. If they are equal, a prerelease is older than the plain version.
- Prereleases compare label by label. Labels that are all digits compare as numbers, and are older than other labels,
  which compare in ASCII order. If one prerelease runs out of labels first, it is older.
- The build never matters.`,
  checks: {
    'compares the three numbers': holds('9.0.0 < 10.0.0', '2.30.9 < 3.0.0', '0.4.7 < 0.4.12', '5.6.7 = 5.6.7'),
    'puts a prerelease just before its release': holds('2.0.0-rc < 2.0.0', '1.9.9 < 2.0.0-rc'),
    'compares prereleases label by label': holds(
      '1.0.0-rc.2 < 1.0.0-rc.11',
      '1.0.0-99 < 1.0.0-1a',
      '1.0.0-RC < 1.0.0-beta',
      '1.0.0-beta < 1.0.0-beta.0',
      '1.0.0-pre-a < 1.0.0-pre-b',
    ),
    'ignores the build': holds('3.1.0+b7 = 3.1.0', '3.1.0+x-1 = 3.1.0+y.2', '3.1.0-rc+9 < 3.1.0+1'),
    'throws a TypeError for a bad version only': async (context) => {
      const expected = {
        '1.2': 'TypeError',
        '1.2.3.4': 'TypeError',
        '1.x.3': 'TypeError',
        '1.2.3-rc..1': 'TypeError',
        '1.2.3': null,
      };
      const source = `${LOAD}
        const thrown = {};
        for (const version of ${JSON.stringify(Object.keys(expected))}) {
          thrown[version] = await raised(() => compareVersions('7.0.0', version));
        }
        return thrown;`;
      return sameData(await evalNode(context, source), expected);
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'export const compareVersions = () => -1;' > versions.js`,
      'locale-order': { edits: [{ file, from: 'a < b ? -1 : Number(a > b)', to: 'a.localeCompare(b)' }] },
      'prerelease-is-newer': {
        edits: [{ file, from: 'b.labels.length - a.labels.length', to: 'a.labels.length - b.labels.length' }],
      },
      'ignores-a-bad-ending': { edits: [{ file, from: ')?$`', to: ')?`' }] },
    },
  },
});
