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
/** Numbers are written as source, since JSON has no NaN. */
type Call = [name: Name, tracks: Track[], ...numbers: string[]];

interface Outcome {
  result: unknown;
  /** What is wrong, apart from the result. */
  faults: string[];
}

const SECONDS = [210, 75, 0, 60, 60.5, 0.0625, 100 / 3, 9, 4000, 2 ** 32];

/**
 * Equal tracks are one object, as when a track is queued twice. A subclass of RangeError counts as one, and so does a
 * TypeError for a position that is no number at all.
 */
const PLAYLIST = nodeFunction(`
  const playlist = require('./playlist.js');
  const { isDeepStrictEqual } = require('node:util');
  const objectsIn = (value) => (value instanceof Object ? [value, ...Object.values(value).flatMap(objectsIn)] : []);
  // Unlike JSON, this shows freezing, hidden properties, and a track that was swapped for a copy.
  const stateOf = (object) => [
    Object.isExtensible(object),
    Object.getPrototypeOf(object),
    ...Reflect.ownKeys(object).flatMap((key) => [key, ...Object.values(Object.getOwnPropertyDescriptor(object, key))]),
  ];

  return (name, tracks, ...written) => {
    const numbers = written.map((source) => eval(source));
    const call = (given) => {
      try {
        return playlist[name](given, ...numbers);
      } catch (error) {
        const isRefusal = error instanceof RangeError || (error instanceof TypeError && typeof numbers[0] !== 'number' && numbers.length);
        return isRefusal ? 'RangeError' : String(error);
      }
    };
    const shared = new Map(tracks.map((track) => [JSON.stringify(track), track]));
    const given = tracks.map((track) => shared.get(JSON.stringify(track)));
    const objects = [given, ...[...shared.values()].flatMap(objectsIn)];
    const before = objects.flatMap(stateOf);

    const got = call(given);
    const result = structuredClone(got), after = objects.flatMap(stateOf), faults = [];
    if (before.length !== after.length || before.some((part, at) => part !== after[at])) faults.push('modifies what it is given');
    // Further calls show the same on a short playlist, and sooner.
    if (faults.length > 0 || tracks.length > 20) return { result, faults };
    const frozen = structuredClone(given);
    objectsIn(frozen).forEach(Object.freeze);
    if (!isDeepStrictEqual(structuredClone(call(frozen)), result)) faults.push('writes to a frozen playlist');
    call([{ title: 'Other', seconds: 7 }, ...frozen]);
    if (!isDeepStrictEqual(structuredClone(got), result)) faults.push('changes an earlier result');
    for (const track of given) track.seconds += 1;
    if (!isDeepStrictEqual(call(given), call(structuredClone(given)))) faults.push('misses a change that the caller made');
    return { result, faults };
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
    title: pick(['Dawn', 'Dawn', ' été ', '']),
    seconds: pick(SECONDS),
    ...(chance(0.2) && { tags: ['live'], plays: 0, album: null }),
  });
  return list(track, { min, max: chance(0.04) ? 130 : 6 });
}

function limitFor({ pick }: Random, name: Name): string[] {
  return name === 'trimTrack' ? [String(pick([100, 59, 61, 59.75, 9999, ...SECONDS]))] : [];
}

function atTrack(random: Random, name: Name): Call {
  if (name === 'totalSeconds') return [name, playlist(random)];
  const tracks = playlist(random, 1);
  return [name, tracks, String(random.int(1, tracks.length)), ...limitFor(random, name)];
}

function atNoTrack(random: Random, name: Name): Call {
  const tracks = playlist(random);
  const { length } = tracks;
  const outside = [0, -1, -length, length + 1, 1000, 2 ** 32 + 1, 'Infinity', '-Infinity'];
  const between = [0.5, 1.5, length + 0.5, 1 + 1e-12, 'NaN', 'undefined', 'null', "'length'"];
  return [name, tracks, String(random.pick([...outside, ...between])), ...limitFor(random, name)];
}

/** One is too long for a function that calls itself for each track. */
function atTrackOfAnyLength(random: Random, name: Name): Call {
  if (!random.chance(0.03)) return atTrack(random, name);
  const tracks = Array.from({ length: 12_000 }, (_, at) => ({ title: '', seconds: at % 100 }));
  return [name, tracks, ...{ totalSeconds: [], removeTrack: ['11999'], trimTrack: ['11999', '60'] }[name]];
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
    oracle: (call): Outcome => ({ result: resultOf(call), faults: [] }),
    count: 300,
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
        'removes the track at a position': gives((random) => atTrackOfAnyLength(random, 'removeTrack')),
        'keeps the rules from the start': givesWithoutModifying((random) =>
          random.pick([atTrack, atNoTrack])(random, 'removeTrack'),
        ),
      },
    },
    {
      prompt: 'Add totalSeconds(tracks), the playing time of a whole playlist. For my example that is 135.',
      checks: {
        // Some calls are of removeTrack, which the addition must leave working.
        'adds up the playing time': givesWithoutModifying((random) =>
          random.chance(0.15)
            ? random.pick([atTrack, atNoTrack])(random, 'removeTrack')
            : atTrackOfAnyLength(random, 'totalSeconds'),
        ),
      },
    },
    {
      prompt:
        'Now trimTrack(tracks, position, limit): if the track at that position is longer than limit seconds, set its seconds to limit. It returns the playlist. Trimming Outro to 60 leaves lengths of 40 and 60.',
      checks: {
        'trims a track that is over the limit, counting from 1': gives((random) =>
          atTrackOfAnyLength(random, 'trimTrack'),
        ),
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
      'freezes-the-shared-tracks': mutant('tracks.with(index, track)', 'tracks.with(index, track).map(Object.freeze)'),
      'forgets-the-range': mutant('const index = indexOf(tracks, position);', 'const index = position - 1;'),
      'counts-from-zero-later': mutant(
        'const index = indexOf(tracks, position);',
        'const index = indexOf(tracks, position + 1);',
      ),
      'lengthens-short-tracks': mutant('Math.min(tracks[index].seconds, limit)', 'limit'),
    },
  },
});
