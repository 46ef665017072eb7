// Why a trial failed, in words that the trials with the same cause share.
import { oneLine } from '@evalfarm/shared';
import type { TrialOutcome } from '../store/outcomes.ts';

/** `name` is the error's kind, the ending, or the check's name. */
export type Cause = [kind: 'error' | 'ended' | 'check', name: string, pattern: string];

type Outcome = Pick<TrialOutcome, 'error' | 'ended' | 'checks' | 'overrides'>;
type Rule = [RegExp, string];

const MAX_READ_CHARS = 600;

const IDS: Rule = [/\b(?=[\w-]{0,40}\d)(?:[\da-f]{8}[\da-f-]*|0x[\da-f]+|[a-z]+_[a-z\d]{16,})\b/gi, 'ID'];
const PATHS: Rule = [
  /(?<![\w:/.@~-])(?:~|\.{1,2})?(?:\/[\w.@+-]+)+\/?|(?<![\w:/.@-])(?:[\w.@-]+\/)+[\w-]+\.[a-z]{1,5}\b/gi,
  'PATH',
];
/**
 * A generated input is JSON of any shape, which has spaces only in its strings, and a long one is cut anywhere. It may be
 * longer than `MAX_READ_CHARS`, so it goes first.
 */
const GENERATED_INPUT: Rule = [
  /^for the input (?:[^…\n]*…|(?:"(?:[^"\\]|\\.)*"|[^\s"])+?)(?=(?:, but only after other inputs)?: )/,
  'for the input …',
];
const FOR_CHECKS: Rule[] = [
  // A long value is cut before its closing quote. An apostrophe starts none.
  [/"(?:[^"\\]|\\.)*(?:"|\\?$)|(?<!\w)'(?:[^'\\]|\\.)*'(?!\w)|`[^`]*`/g, '"…"'],
  [/\[[^\]]*\]+|\{[^}]*\}+/g, '[…]'],
  [/\[…\](?:, ?\[…\])+/g, '[…]'],
  IDS,
  PATHS,
  [/(?<![a-z\d])-?\d+(?:\.\d+)*(?:e[+-]?\d+)?/gi, 'N'],
];
/** What an error quotes is mostly a provider's own message, and an HTTP status tells causes apart. */
const FOR_ERRORS: Rule[] = [IDS, PATHS, [/(?<![\w.:-])(?![45]\d\d\b(?!\.\d))\d+(?:\.\d+)*/g, 'N']];

/** The first line and, if that only introduces the rest as a traceback's does, the last. */
function patternOf(message: string, rules: Rule[]): string {
  const lines = message.trim().split('\n');
  const first = lines[0]?.trim() ?? '';
  const gist = first.endsWith(':') && lines.length > 1 ? `${first} ${lines.at(-1)}` : first;
  return oneLine(rules.reduce((text, [from, to]) => text.replace(from, to), gist.slice(0, MAX_READ_CHARS)));
}

/** Each cause, with the whole message that it was made from. */
export function explain({ error, ended, checks, overrides }: Outcome): { cause: Cause; message: string }[] {
  if (error) return [{ cause: ['error', error.kind, patternOf(error.message, FOR_ERRORS)], message: error.message }];
  const failed = checks
    .filter(({ score }) => score < 1)
    .map(({ name, reason }) => ({
      cause: ['check', name, patternOf(reason?.replace(...GENERATED_INPUT) ?? '', FOR_CHECKS)] satisfies Cause,
      message: reason ?? '',
    }));
  const whole = overrides?.find(({ check, score }) => check === null && score < 1);
  if (whole) {
    const message = `overridden as a whole: ${whole.reason}`;
    failed.unshift({ cause: ['check', '', patternOf(message, FOR_CHECKS)], message });
  }
  return ended && ended !== 'end_turn' ? [{ cause: ['ended', ended, ''], message: '' }, ...failed] : failed;
}

export function causesJson(outcome: Outcome): string {
  return JSON.stringify(explain(outcome).map(({ cause }) => cause));
}

/** The text that `causesJson` has if this check failed. */
export function failedCheckPrefix(name: string): string {
  return `${JSON.stringify(['check', name]).slice(0, -1)},`;
}
