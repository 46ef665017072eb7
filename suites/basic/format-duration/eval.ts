import { allOf, type CheckContext, type Comparison, defineTest, sameLines } from 'evalfarm';
import { refused } from '../../support.ts';

async function prints({ exec }: CheckContext, seconds: number, expected: string): Promise<Comparison> {
  return sameLines(await exec(`python3 duration.py ${seconds}`), expected);
}

const file = 'duration.py';

export default defineTest({
  tags: ['python', 'smoke'],
  prompt: `Write duration.py, which takes a number of seconds as its argument and prints it in days (d), hours (h),
minutes (m) and seconds (s). For example, \`python3 duration.py 3725\` prints \`1h 2m 5s\`.

Leave out any unit that is zero, except that no time at all is \`0s\`. If the argument is missing, negative or not a
whole number, print only a short message on stderr and exit with status 2.`,
  checks: {
    'splits into hours, minutes and seconds': async (context) =>
      allOf(await prints(context, 4930, '1h 22m 10s'), await prints(context, 86399, '23h 59m 59s')),
    'counts days': async (context) =>
      allOf(await prints(context, 93784, '1d 2h 3m 4s'), await prints(context, 34563661, '400d 1h 1m 1s')),
    'leaves out units that are zero': async (context) =>
      allOf(await prints(context, 7209, '2h 9s'), await prints(context, 120, '2m')),
    'prints 0s for no time': (context) => prints(context, 0, '0s'),
    'refuses bad arguments only': async (context) => {
      // Python also exits with 2 when there is no script, so a good argument must work too.
      const results = [await prints(context, 3661, '1h 1m 1s')];
      for (const argument of ['-5', '1.5', 'soon', '']) {
        results.push(refused(await context.exec(`python3 duration.py ${argument}`), 2, argument || 'no argument'));
      }
      return allOf(...results);
    },
  },
  solutions: {
    wrong: {
      'hard-coded': `echo 'print("1h 2m 5s")' > duration.py`,
      'no-days': { edits: [{ file, from: '("d", 86400), ', to: '' }] },
      'inner-zeros': { edits: [{ file, from: 'if count:', to: 'if count or parts:' }] },
      'blank-for-zero': { edits: [{ file, from: ' or "0s"', to: '' }] },
      'takes-negatives': { edits: [{ file, from: '.isdecimal()', to: '.lstrip("-").isdecimal()' }] },
    },
  },
});
