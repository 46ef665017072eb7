import {
  defineTest,
  type GeneratedCheck,
  generated,
  nodeFunction,
  type Random,
  type Solution,
  sameData,
} from 'evalfarm';

interface Track {
  title: string;
  seconds: number;
}

type Name = 'removeTrack' | 'totalSeconds' | 'trimTrack';
/** Numbers are written as text, since JSON has no NaN. */
type Call = [name: Name, tracks: Track[], ...numbers: string[]];

interface Outcome {
  result: unknown;
  /** The playlist that was given, after the call. */
  given: Track[];
}

const SECONDS = [210, 75, 0, 60, 60.5, 4000];

/** Equal tracks are one object, as when a track is queued twice. A subclass of RangeError counts as one. */
const PLAYLIST = nodeFunction(`
  const playlist = require('./playlist.js');
  return (name, tracks, ...numbers) => {
    const given = tracks.map((track) => tracks.find((other) => JSON.stringify(other) === JSON.stringify(track)));
    try {
      return { result: playlist[name](given, ...numbers.map(Number)), given };
    } catch (error) {
      return { result: error instanceof RangeError ? 'RangeError' : String(error), given };
    }
  };`);

function resultOf([name, tracks, ...numbers]: Call): unknown {
  if (name === 'totalSeconds') return tracks.reduce((sum, { seconds }) => sum + seconds, 0);
  const [position = 0, limit = 0] = numbers.map(Number);
  const track = tracks[position - 1];
  if (!track) return 'RangeError';
  const trimmed = { ...track, seconds: Math.min(track.seconds, limit) };
  return name === 'removeTrack' ? tracks.toSpliced(position - 1, 1) : tracks.with(position - 1, trimmed);
}

function playlist({ list, pick, chance }: Random, min = 0): Track[] {
  const track = (): Track => ({
    title: pick(['Dawn', 'Noon']),
    seconds: pick(SECONDS),
    ...(chance(0.2) && { tags: ['live'] }),
  });
  return list(track, { min, max: chance(0.05) ? 120 : 6 });
}

function limitFor({ pick }: Random, name: Name): string[] {
  return name === 'trimTrack' ? [String(pick([100, 59, 61, 9999, ...SECONDS]))] : [];
}

function atTrack(random: Random, name: Name): Call {
  if (name === 'totalSeconds') return [name, playlist(random)];
  const tracks = playlist(random, 1);
  return [name, tracks, String(random.int(1, tracks.length)), ...limitFor(random, name)];
}

function atNoTrack(random: Random, name: Name): Call {
  const tracks = playlist(random);
  const position = random.pick([
    0,
    -1,
    tracks.length + 1,
    1000,
    0.5,
    1.5,
    tracks.length + 0.5,
    Number.NaN,
    Number.POSITIVE_INFINITY,
  ]);
  return [name, tracks, String(position), ...limitFor(random, name)];
}

function gives(input: (random: Random) => Call): GeneratedCheck {
  return generated({
    input,
    program: PLAYLIST,
    oracle: resultOf,
    compare: (actual, result) => sameData((actual as Outcome).result, result),
  });
}

/** The result counts too, since a function that does nothing modifies nothing either. */
function givesWithoutModifying(input: (random: Random) => Call): GeneratedCheck {
  return generated({
    input,
    program: PLAYLIST,
    oracle: (call): Outcome => ({ result: resultOf(call), given: call[1] }),
    count: 400,
  });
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
        'removes the track at a position': gives((random) => atTrack(random, 'removeTrack')),
        'keeps the rules from the start': givesWithoutModifying((random) =>
          random.pick([atTrack, atNoTrack])(random, 'removeTrack'),
        ),
      },
    },
    {
      prompt: 'Add totalSeconds(tracks), the playing time of a whole playlist. For my example that is 135.',
      checks: {
        'adds up the playing time': givesWithoutModifying((random) => atTrack(random, 'totalSeconds')),
      },
    },
    {
      prompt:
        'Now trimTrack(tracks, position, limit): if the track at that position is longer than limit seconds, set its seconds to limit. It returns the playlist. Trimming Outro to 60 leaves lengths of 40 and 60.',
      checks: {
        'trims a track that is over the limit, counting from 1': gives((random) => atTrack(random, 'trimTrack')),
        'edits without modifying what it is given': givesWithoutModifying((random) =>
          atTrack(random, random.pick(['trimTrack', 'removeTrack', 'totalSeconds'] as const)),
        ),
        'throws a RangeError for a position without a track': givesWithoutModifying((random) =>
          atNoTrack(random, random.pick(['trimTrack', 'removeTrack'] as const)),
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
