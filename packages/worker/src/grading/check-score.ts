import { inspect } from 'node:util';
import { clip } from '@evalfarm/shared';
import type { CheckScore } from './messages.ts';

/** The check itself is at fault, so the trial gets no score. */
export class BrokenCheck extends Error {}

const MAX_REASON_CHARS = 2000;
const MAX_OUTPUT_CHARS = 500;

export function failure(reason: string): CheckScore {
  return { score: 0, ...cutReason(reason) };
}

function cutReason(reason: string): Pick<CheckScore, 'reason' | 'wholeReason'> {
  return reason.length > MAX_REASON_CHARS
    ? { reason: clip(reason, MAX_REASON_CHARS), wholeReason: reason }
    : { reason };
}

export function withOutput(checkScore: CheckScore, output: string): CheckScore {
  return checkScore.score < 1 && output.trim()
    ? { ...checkScore, output: clip(output.trim(), MAX_OUTPUT_CHARS) }
    : checkScore;
}

/** Parses what a check function returned. */
export function parseCheckScore(value: unknown): CheckScore {
  const { score, reason, data } = (typeof value === 'object' && value ? value : { score: value }) as Record<
    string,
    unknown
  >;
  const isScore = typeof score === 'boolean' || (typeof score === 'number' && score >= 0 && score <= 1);
  if (!isScore || (typeof reason !== 'string' && reason !== undefined && reason !== null)) {
    // Helpers return a sentence to say why they can give no score.
    if (typeof value === 'string' && value.includes(' ')) throw new BrokenCheck(`gave no score: ${clip(value, 300)}`);
    if (value instanceof Object && 'rubric' in value)
      throw new BrokenCheck('returned judged(…). That is a whole check, so write it without a function around it');
    const shown = clip(inspect(value, { depth: 1, breakLength: Number.POSITIVE_INFINITY }), 200);
    throw new BrokenCheck(`returned ${shown}; expected a boolean, a number from 0 to 1, or { score, reason }`);
  }
  return {
    score: Number(score),
    ...(reason ? cutReason(reason) : { reason: null }),
    ...(isFigures(data) && { data }),
  };
}

function isFigures(data: unknown): data is Record<string, number> {
  return data?.constructor === Object && Object.values(data).every(Number.isFinite);
}

export function parseTextToJudge(value: unknown): CheckScore {
  if (typeof value !== 'string')
    throw new BrokenCheck(`gave ${value === null ? null : typeof value} as its text; expected a string`);
  return { score: 0, reason: null, toJudge: value };
}

export function parseGroupScores(value: unknown): CheckScore[] {
  const members = typeof value === 'object' && value && !Array.isArray(value) ? Object.entries(value) : [];
  if (members.length === 0)
    throw new BrokenCheck('returned no results; expected an object with a verdict for each name');
  return members.map(([member, returned]) => ({ ...parseCheckScore(returned), member }));
}
