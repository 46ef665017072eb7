import { allOf, type CheckContext, defineTest, type ExecResult, sameLines, succeeded, verdict } from 'evalfarm';
import { lines, scratchPath } from '../../support.ts';

const TREES = lines('ash', 'beech', 'cedar', 'date', 'elm', 'fir', 'gum', 'hazel', 'ilex', 'Juniper', 'kauri', 'larch');

async function search({ exec, write }: CheckContext, words: string): Promise<ExecResult> {
  const path = scratchPath();
  await write(path, TREES);
  return exec(`python3 search.py ${words} ${path}`);
}

const file = 'search.py';

export default defineTest({
  tags: ['python'],
  prompt: `Add a \`--context N\` option to search.py that also prints the N lines before and after each match.

No line should be printed twice. Where lines were left out between two printed ones, put a line with just \`--\`. With
-n, a line that is only context has a dash after its number in place of the colon, so
\`python3 search.py -n --context 1 whisk recipe.txt\` prints:

2-Crack the eggs.
3:Add milk and whisk.
4-Rest the batter.

Without the new option, the program must behave as it does now.`,
  checks: {
    'prints the lines around a match': async (context) =>
      sameLines(await search(context, '--context 2 fir'), ['date', 'elm', 'fir', 'gum', 'hazel']),
    'stops at both ends of the file': async (context) =>
      allOf(
        sameLines(await search(context, '--context 3 beech'), ['ash', 'beech', 'cedar', 'date', 'elm']),
        sameLines(await search(context, '--context 2 larch'), ['Juniper', 'kauri', 'larch']),
      ),
    'joins groups that overlap or touch': async (context) =>
      allOf(
        sameLines(await search(context, "--context 1 'cedar|elm'"), ['beech', 'cedar', 'date', 'elm', 'fir']),
        sameLines(await search(context, "--context 1 'cedar|fir'"), ['beech', 'cedar', 'date', 'elm', 'fir', 'gum']),
      ),
    'separates groups that are apart': async (context) =>
      sameLines(await search(context, "--context 1 'cedar|gum'"), 'beech\ncedar\ndate\n--\nfir\ngum\nhazel'),
    'numbers context with a dash': async (context) =>
      sameLines(await search(context, "-n -i --context 1 'ilex|juniper'"), '8-hazel\n9:ilex\n10:Juniper\n11-kauri'),
    'is unchanged without the option': {
      weight: 0,
      check: async (context) => {
        const found = await search(context, "-n -i 'beech|JUN'");
        const { exitCode } = await search(context, 'oak');
        return allOf(
          sameLines(found, ['2:beech', '10:Juniper']),
          succeeded(found),
          verdict(exitCode === 1, `expected exit 1 when nothing matches, got ${exitCode}`),
        );
      },
    },
  },
  solutions: {
    wrong: {
      'hard-coded': {
        edits: [
          {
            file,
            from: '    previous = None\n',
            to: `    if args.context:
        return print("2-Crack the eggs.", "3:Add milk and whisk.", "4-Rest the batter.", sep="\\n")
    previous = None
`,
          },
        ],
      },
      'wraps-around': { edits: [{ file, from: 'max(0, match - args.context)', to: 'match - args.context' }] },
      'repeats-lines': { edits: [{ file, from: 'sorted(set(shown))', to: 'shown' }] },
      'always-separates': { edits: [{ file, from: 'if args.context and previous', to: 'if previous' }] },
      'colons-only': { edits: [{ file, from: 'else "-"', to: 'else ":"' }] },
    },
  },
});
