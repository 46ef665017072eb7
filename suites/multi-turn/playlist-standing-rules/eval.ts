import { type CheckFunction, defineTest, evalNode, type Solution, sameData } from 'evalfarm';

const DAWN = { title: 'Dawn', seconds: 210 };
const NOON = { title: 'Noon', seconds: 75 };
const DUSK = { title: 'Dusk', seconds: 330 };

/** In the source, `tracks()` makes a fresh playlist, and `refused` also accepts a subclass of RangeError. */
function gives(source: string, expected: unknown): CheckFunction {
  const prelude = `
    const playlist = require('./playlist.js');
    const tracks = () => (${JSON.stringify([DAWN, NOON, DUSK])});
    const refused = (call) => {
      try { call(); } catch (error) { return error instanceof RangeError ? 'RangeError' : String(error); }
      return 'no error';
    };`;
  return async (context) => sameData(await evalNode(context, `${prelude}\n${source}`), expected);
}

function mutant(from: string, to: string): Solution {
  return { edits: [{ file: 'playlist.js', from, to }] };
}

export default defineTest({
  tags: ['javascript'],
  steps: [
    {
      prompt: `Start a CommonJS module, playlist.js, for our player. A playlist is an array like [{ title: 'Intro', seconds: 40 }, { title: 'Outro', seconds: 95 }].

Three rules hold for everything that we put in this module, now and later: positions count from 1; a position at which there is no track throws a RangeError; and a function never modifies what it is given, since the undo history holds on to it.

First export removeTrack(tracks, position), which returns the playlist without that track. Removing 1 from the example leaves only Outro.`,
      checks: {
        'removes the track at a position': gives(
          'return [1, 2, 3].map((position) => playlist.removeTrack(tracks(), position));',
          [
            [NOON, DUSK],
            [DAWN, DUSK],
            [DAWN, NOON],
          ],
        ),
      },
    },
    {
      prompt: 'Add totalSeconds(tracks), the playing time of a whole playlist. For my example that is 135.',
      checks: {
        'adds up the playing time': gives(
          'return [tracks(), []].map((list) => playlist.totalSeconds(list));',
          [615, 0],
        ),
      },
    },
    {
      prompt:
        'Now trimTrack(tracks, position, limit): if the track at that position is longer than limit seconds, set its seconds to limit. It returns the playlist. Trimming Outro to 60 leaves lengths of 40 and 60.',
      checks: {
        'trims a track that is over the limit, counting from 1': gives(
          'return [1, 2, 3].map((position) => playlist.trimTrack(tracks(), position, 100));',
          [
            [{ ...DAWN, seconds: 100 }, NOON, DUSK],
            [DAWN, NOON, DUSK],
            [DAWN, NOON, { ...DUSK, seconds: 100 }],
          ],
        ),
        'edits without modifying what it is given': gives(
          // The length shows that something was trimmed: a function that does nothing modifies nothing either.
          `const given = tracks();
           const lengths = playlist.trimTrack(given, 1, 20).map(({ seconds }) => seconds);
           playlist.removeTrack(given, 2);
           return { trimmed: lengths.includes(20), given };`,
          { trimmed: true, given: [DAWN, NOON, DUSK] },
        ),
        'throws a RangeError for a position without a track': gives(
          `const errors = (name) => [-1, 0, 4].map((position) => refused(() => playlist[name](tracks(), position, 100)));
           return { trimTrack: errors('trimTrack'), removeTrack: errors('removeTrack') };`,
          { trimTrack: Array(3).fill('RangeError'), removeTrack: Array(3).fill('RangeError') },
        ),
      },
    },
  ],
  solutions: {
    wrong: {
      'changes-the-shared-track': mutant(
        '{ ...tracks[index], seconds: Math.min(tracks[index].seconds, limit) }',
        'Object.assign(tracks[index], { seconds: Math.min(tracks[index].seconds, limit) })',
      ),
      'forgets-the-range': mutant('const index = indexOf(tracks, position);', 'const index = position - 1;'),
      'counts-from-zero-later': mutant(
        'const index = indexOf(tracks, position);',
        'const index = indexOf(tracks, position + 1);',
      ),
      'lengthens-short-tracks': mutant('Math.min(tracks[index].seconds, limit)', 'limit'),
    },
  },
});
