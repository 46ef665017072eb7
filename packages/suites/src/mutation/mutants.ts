// Finds the mutants of a reference solution, and chooses among them.
import { hashOf } from '@evalfarm/shared';
import { diffHunks, lineOrigins } from '@evalfarm/shared/diff';
import type { EquivalentMutant } from '../authoring/types.ts';
import { applyChange, type Change, type Language } from './change.ts';
import { languageOf } from './languages.ts';

/** A file as the reference leaves it at the end of one step. */
export interface FileVersion {
  text: string;
  /** What the test itself has put at that path, or "". */
  given: string;
  /** The step's script may write it or read its earlier version, so it can be changed only after that script. */
  isFromScript: boolean;
}

export interface ReferenceFile {
  path: string;
  /** For each step. Undefined where the file is missing, or the checks get another in its place. */
  versions: (FileVersion | undefined)[];
}

/** A change to one file, in each step from `firstStep` on for which it has an entry. */
export interface Mutation {
  file: ReferenceFile;
  /** From 0. */
  firstStep: number;
  changes: Change[];
}

/** A mark without its reason. */
export type MutantName = Omit<EquivalentMutant, 'reason'>;

export interface Mutant extends Mutation {
  id: string;
  name: MutantName;
  /** From 1. */
  line: number;
  diff: string[];
}

interface Candidate extends Omit<Mutant, 'changes' | 'diff'> {
  change: Change;
  language: Language;
}

/** More than this is minified code or a whole block, and makes no small fault. */
const MAX_PASSAGE_CHARS = 1000;

export function mutantId({ file, from, to, step = 1, occurrence = 1 }: MutantName): string {
  return hashOf(JSON.stringify([file, asOneLine(from), asOneLine(to), step, occurrence])).slice(0, 10);
}

function asOneLine(passage: string): string {
  return passage
    .split('\n')
    .map((line) => line.trim())
    .join(' ')
    .trim();
}

export interface MutantChoice {
  mutants: Mutant[];
  /** How many there were to choose from. */
  possible: number;
  /** Files in a known language that could not be parsed. */
  unparsed: string[];
}

/**
 * Takes `count` mutants, and the marked ones besides. Each has a rank from its own id and the seed, so an edit elsewhere
 * in the reference moves few in or out.
 */
export function chooseMutants(
  files: ReferenceFile[],
  { count, seed, marks }: { count: number; seed: number; marks: MutantName[] },
): MutantChoice {
  const unparsed = new Set<string>();
  const candidates = files.flatMap((file) =>
    file.versions.flatMap((_, step) => {
      const found = candidatesOf(file, step);
      if (!found) unparsed.add(file.path);
      return found ?? [];
    }),
  );
  const marked = new Set(marks.map(mutantId));
  const ranked = candidates
    .map((candidate) => ({ candidate, rank: hashOf(`${seed} ${candidate.id}`) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const chosen = new Map<Candidate, Mutant>();
  let possible = candidates.length;
  for (const { candidate } of ranked) {
    if (chosen.size >= count && !marked.has(candidate.id)) continue;
    const mutant = complete(candidate);
    if (mutant) chosen.set(candidate, mutant);
    else possible--;
  }
  return { mutants: candidates.flatMap((one) => chosen.get(one) ?? []), possible, unparsed: [...unparsed] };
}

/** The changes to the lines that this step wrote. Undefined if the file cannot be parsed. */
function candidatesOf(file: ReferenceFile, step: number): Candidate[] | undefined {
  const version = file.versions[step];
  const earlier = file.versions[step - 1]?.text ?? '';
  const language = version && languageOf(file.path, version.text);
  if (!language || version.text === earlier) return [];
  const { text, given } = version;
  const lines = new Lines(text);
  const origins = [lineOrigins(given, text), lineOrigins(earlier, text)];
  const counts = new Map<string, number>();
  const seen = new Set<string>();

  return language
    .changes(text)
    ?.sort((a, b) => a.start - b.start)
    .flatMap((change) => {
      const [first, last] = [lines.at(change.start), lines.at(change.end - 1)];
      const [start, end] = [lines.start(first), lines.start(last + 1)];
      if (end - start > MAX_PASSAGE_CHARS) return [];
      if (range(first, last).every((line) => origins.some((origin) => origin[line] !== undefined))) return [];
      const from = asOneLine(text.slice(start, end));
      const to = asOneLine(text.slice(start, change.start) + change.text + text.slice(change.end, end));
      if (from === to || seen.has(`${first} ${last} ${to}`)) return [];
      seen.add(`${first} ${last} ${to}`);
      const occurrence = (counts.get(`${from}\n${to}`) ?? 0) + 1;
      counts.set(`${from}\n${to}`, occurrence);
      const name = {
        file: file.path,
        from,
        to,
        ...(step > 0 && { step: step + 1 }),
        ...(occurrence > 1 && { occurrence }),
      };
      return { id: mutantId(name), name, line: first + 1, file, firstStep: step, change, language };
    });
}

/** Keeps the fault in each later step that keeps its lines, as an agent's would stay. Undefined if it does not parse. */
function complete({ change, language, ...mutant }: Candidate): Mutant | undefined {
  const changes: Change[] = [];
  const versions = mutant.file.versions.slice(mutant.firstStep);
  for (const [index, version] of versions.entries()) {
    const [last, earlier] = [changes.at(-1), versions[index - 1]];
    const next = version && (last && earlier ? moveChange(last, earlier.text, version.text) : change);
    if (!next) break;
    const errors = language.countSyntaxErrors(applyChange(version.text, next));
    if (errors > 0 && errors > language.countSyntaxErrors(version.text)) break;
    changes.push(next);
  }
  const { text } = versions[0] as FileVersion;
  return changes.length > 0 ? { ...mutant, changes, diff: diffHunks(text, applyChange(text, change)) } : undefined;
}

function moveChange({ start, end, text }: Change, before: string, after: string): Change | undefined {
  const lines = new Lines(before);
  const [line, movedTo] = [lines.at(start), lineOrigins(before, after).indexOf(lines.at(start))];
  if (movedTo < 0) return undefined;
  const shift = new Lines(after).start(movedTo) - lines.start(line);
  const isKept = after.slice(start + shift, end + shift) === before.slice(start, end);
  return isKept ? { start: start + shift, end: end + shift, text } : undefined;
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** A text's lines, counted from 0. */
class Lines {
  private readonly starts: number[];

  constructor(private readonly text: string) {
    this.starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  start(line: number): number {
    return this.starts[line] ?? this.text.length;
  }

  at(offset: number): number {
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.start(middle) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

/** Adds a comment to each of these files, which changes nothing that a program does. */
export function harmlessMutations(files: ReferenceFile[]): Mutation[] {
  return files.flatMap((file) =>
    file.versions.flatMap((version, firstStep) => {
      const language = version && languageOf(file.path, version.text);
      if (!language || version.text === version.given) return [];
      const { length } = version.text;
      const text = `${version.text.endsWith('\n') ? '' : '\n'}${language.comment} The end.\n`;
      return { file, firstStep, changes: [{ start: length, end: length, text }] };
    }),
  );
}
