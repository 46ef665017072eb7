import type { FileSet } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import { isSource, javascript, type Language, python } from './languages.ts';

export interface SourceFile {
  path: string;
  text: string;
}

const SOURCE_FILES = 5;
const OTHER_SOURCE = /\.(sql|sh|go|rs|rb|java|kt|c|cc|cpp|h|cs|php|swift|html|vue|svelte)$/;
const LARGEST_SOURCE_BYTES = 2_000_000;
const STOP_WORDS = new Set(
  'the and for with that this from into when than then must should make handle add fix not all any are its have has can under'.split(
    ' ',
  ),
);

/** Splits text into identifiers and their parts: bubble_sort and bubbleSort both give bubblesort, bubble and sort. */
function wordsOf(text: string): Set<string> {
  const names = new Set(text.match(/[\p{L}\p{N}_]+/gu));
  const words = [...names].flatMap((name) => [name.replaceAll('_', ''), ...name.split(/_|(?<=\p{Ll})(?=\p{Lu})/u)]);
  return new Set(
    words
      .map((word) => word.toLowerCase())
      .filter((word) => word.length > 2 && !STOP_WORDS.has(word))
      .map((word) => word.replace(/ies$/, 'y').replace(/(?<=...)(ing|ed|s)$/, '')),
  );
}

/**
 * The source files that best match the description, best first. A word weighs more if it is rare, is in the file's
 * path, or names something that the file defines.
 */
export function relevantFiles(files: FileSet, description: string): SourceFile[] {
  const wanted = [...wordsOf(description)];
  const among = (text: string): string[] => {
    const words = wordsOf(text);
    return wanted.filter((word) => words.has(word));
  };
  const sources = [...files].flatMap(([path, entry]) => {
    const isCode = isSource(path) || OTHER_SOURCE.test(path);
    const text = isCode && 'bytes' in entry && entry.bytes.length < LARGEST_SOURCE_BYTES && textOf(entry);
    if (!text) return [];
    const defined = text.match(/(?<=\b(?:def|class|function|const|exports)[ .])\w+/g) ?? [];
    return { path, text, inText: among(text), inPath: among(path), defines: among(defined.join(' ')) };
  });
  const rarity = new Map(
    wanted.map((word) => [
      word,
      Math.log(1 + sources.length / (1 + sources.filter(({ inText }) => inText.includes(word)).length)),
    ]),
  );
  const weigh = (words: string[]): number => words.reduce((sum, word) => sum + (rarity.get(word) ?? 0), 0);
  return sources
    .map(({ path, text, inText, inPath, defines }) => {
      const isNamed = description.includes(path.slice(path.lastIndexOf('/') + 1));
      const score = (weigh(inText) + 3 * weigh(inPath) + 3 * weigh(defines)) * (/test|spec/.test(path) ? 0.4 : 1);
      return { path, text, score: score + (isNamed ? 1000 : 0) };
    })
    .sort((a, b) => b.score - a.score || a.path.split('/').length - b.path.split('/').length)
    .slice(0, SOURCE_FILES)
    .map(({ path, text }) => ({ path, text }));
}

/** The language of the most relevant file. Other languages get Python, since pytest can run any program. */
export function languageOf(files: FileSet, relevant: SourceFile[]): Language {
  const first = relevant.find(({ path }) => isSource(path));
  return (first ? javascript.isSource(first.path) : files.has('package.json')) ? javascript : python;
}

/** Cuts a long file down to its start and the part with the most words from the description. */
export function relevantPart(text: string, description: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const size = maxChars / 4;
  const wanted = wordsOf(description);
  const hits = Array.from({ length: Math.ceil(text.length / size) }, (_, index) => {
    return [...wordsOf(text.slice(index * size, (index + 1) * size))].filter((word) => wanted.has(word)).length;
  });
  const from = Math.max(1, hits.indexOf(Math.max(...hits)) - 1) * size;
  const cut = '\n[… cut …]\n';
  const rest = text.slice(from, from + 3 * size) + (from + 3 * size < text.length ? cut : '');
  return (text.slice(0, size) + (from > size ? cut : '') + rest).toWellFormed();
}
