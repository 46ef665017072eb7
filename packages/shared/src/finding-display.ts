// How the command line and the dashboard word a search's matches, the causes of failures, and two trials' checks.
// It must run in a browser too.
import { oneLine } from './display.ts';
import { groupBy } from './group-by.ts';
import type { CheckResult } from './result.ts';

const ENDINGS: Record<string, string> = {
  timeout: 'stopped at its time limit',
  max_turns: 'stopped at its limit of turns',
  max_tokens: "cut off at the model's output limit",
  budget: 'stopped at its limit of cost',
  oom: 'ran out of memory',
  crash: 'crashed',
  refusal: 'the model refused',
};

export function matchTitle({ turn, source, place }: { turn: number | null; source: string; place: string }): string {
  return turn === null
    ? oneLine(source, 60)
    : `turn ${turn}, ${oneLine(source, 40)}${place === 'outputs' ? ' output' : ''}`;
}

export function causeTitle({ kind, name, pattern }: { kind: string; name: string | null; pattern: string }): string {
  if (kind === 'error') return `${name} error: ${pattern}`;
  if (kind === 'ended') return `${name}: ${ENDINGS[name ?? ''] ?? 'the agent did not finish'}`;
  return pattern || `the check "${oneLine(name ?? '')}" failed, and gave no reason`;
}

export interface AlignedCheck {
  name: string;
  /** Undefined for a trial that does not have this check. */
  sides: [CheckResult | undefined, CheckResult | undefined];
  differs: boolean;
}

/** Those with different scores come first, and then those that both trials failed. */
export function alignChecks(a: CheckResult[], b: CheckResult[]): AlignedCheck[] {
  const [inA, inB] = [groupBy(a, ({ name }) => [name]), groupBy(b, ({ name }) => [name])];
  const rank = ({ differs, sides }: AlignedCheck): number => (differs ? 0 : sides[0]?.score === 1 ? 2 : 1);
  return [...new Set([...inA.keys(), ...inB.keys()])]
    .map((name): AlignedCheck => {
      const [left, right] = [inA.get(name)?.[0], inB.get(name)?.[0]];
      return { name, sides: [left, right], differs: left?.score !== right?.score };
    })
    .sort((one, other) => rank(one) - rank(other));
}
