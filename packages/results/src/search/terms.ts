// The terms by which the index finds a text. Each depends only on a few characters in a row, so a text has every term of
// any part of it. The reverse does not hold, and a search therefore reads each trial that the index names.

const BUCKET_BITS = 20;
const BUCKETS = 2 ** BUCKET_BITS;
/** More would slow a query down without ruling out more trials. */
const MAX_QUERY_TERMS = 32;

const ZERO = 0x30;
const SPACE = 0x20;
const IS_WORD_CHAR = Uint8Array.from({ length: 128 }, (_, code) => Number(/[a-z0-9]/.test(String.fromCharCode(code))));

/** For each bucket, the last call of `termsOf` that met it. This is several times quicker than a Set. */
const lastSeen = new Uint32Array(BUCKETS);
let calls = 0;
/** Room for every bucket, as seven digits and a space. */
const output = Buffer.allocUnsafeSlow(8 * BUCKETS);

/** Lower case, with every character where it was, and the same wherever in a word it stands. */
export function fold(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase().replaceAll('ς', 'σ');
}

/** Of the `length` characters that end at `end`. */
function bucketOf(text: string, end: number, length: number): number {
  let hash = length;
  for (let at = end - length + 1; at <= end; at++)
    hash = Math.imul(hash ^ (hash >>> 15) ^ (text.charCodeAt(at) << 3), 0x9e3779b1);
  return hash >>> (32 - BUCKET_BITS);
}

/**
 * Hashes of every three characters, and of every one and two outside ASCII, where a word may be that short. A long
 * trace has most of the common threes, so it adds every four and six within a word, and the seven around a word's end.
 * Each is followed by a space.
 */
export function termsOf(texts: string[], minLength = 1): string {
  let size = 0;
  calls++;
  const add = (text: string, end: number, length: number): void => {
    if (length < minLength || length > end + 1) return;
    const bucket = bucketOf(text, end, length);
    if (lastSeen[bucket] === calls) return;
    lastSeen[bucket] = calls;
    // In octal, since FTS5's own hash shifts by three bits a character, and shorter terms would collide in its table.
    for (let shift = 0; shift < BUCKET_BITS; shift += 3) output[size++] = ZERO + ((bucket >> shift) & 7);
    output[size++] = SPACE;
  };
  for (const text of texts.map(fold)) {
    // A bit for each of the last characters, the newest lowest, which is set for a letter or a digit.
    let inWord = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      inWord = (inWord << 1) | (code < 128 ? (IS_WORD_CHAR[code] as number) : 0);
      add(text, at, 3);
      if (code >= 128) for (const length of [1, 2]) add(text, at, length);
      if ((inWord & 0b1111) === 0b1111) add(text, at, 4);
      if ((inWord & 0b111111) === 0b111111) add(text, at, 6);
      if ((inWord & 0b11000) === 0b10000) add(text, at, 7);
    }
  }
  return output.toString('latin1', 0, size);
}

/**
 * Some of the terms that any text with `wanted` in it has, and the long ones among them, which far fewer texts have.
 * None for one or two ASCII characters.
 */
export function queryTerms(wanted: string): { terms: string[]; longTerms: string[] } {
  const spread = (minLength: number): string[] => {
    const terms = termsOf([wanted], minLength).split(' ').slice(0, -1);
    return terms.filter((_, index) => index % Math.ceil(terms.length / (MAX_QUERY_TERMS / 2)) === 0);
  };
  const longTerms = spread(6);
  return { terms: [...new Set([...longTerms, ...spread(1)])], longTerms };
}
