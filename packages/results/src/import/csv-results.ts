import { createHash } from 'node:crypto';
import { MAX, UserError } from '@evalfarm/shared';
import type { TrialRecord } from '../reports/trial-record.ts';
import { shortKey } from './short-key.ts';

/** Numbers the repeats of a CSV file's rows and names their run, which both depend on all the rows. */
export class CsvResults {
  /** The rows of each test and target. */
  private readonly rowCounts = new Map<string, number>();
  private readonly rowsOfRun = new Map<string | undefined, number>();
  private readonly repeats: number[] = [];
  private readonly isRepeatGiven: boolean[] = [];
  /** Each row's result, as JSON. */
  private readonly results: string[] = [];

  /** A row that has no repeat is numbered in file order, within its test and target. */
  add({ run, test, agent, model, repeat, score, passed }: Partial<TrialRecord>, place: string): void {
    if (increment(this.rowsOfRun, run) > MAX.trialsPerRun)
      throw new UserError(`${place}: a run holds at most ${MAX.trialsPerRun} trials.`);
    const count = increment(this.rowCounts, shortKey(run, test, agent, model));
    this.repeats.push(repeat ?? count);
    this.isRepeatGiven.push(repeat !== undefined);
    this.results.push(JSON.stringify([test, agent, model, repeat ?? count, score, passed]));
  }

  /** The run's id is a hash of the parsed results, so importing them again, in any formatting, finds the same run. */
  end(): { runId: string; repeats: number[] } {
    this.rowCounts.clear();
    if (this.repeats.includes(0)) this.shiftGivenRepeats();
    const hash = createHash('sha256');
    for (const [index, result] of this.results.sort().entries()) hash.update(index === 0 ? result : `,${result}`);
    return { runId: `import-${hash.digest('hex').slice(0, 12)}`, repeats: this.repeats };
  }

  /** For a file that counts repeats from 0. */
  private shiftGivenRepeats(): void {
    for (const [index, result] of this.results.entries()) {
      if (!this.isRepeatGiven[index]) continue;
      const [test, agent, model, repeat, ...rest] = JSON.parse(result);
      this.repeats[index] = repeat + 1;
      this.results[index] = JSON.stringify([test, agent, model, repeat + 1, ...rest]);
    }
  }
}

function increment<Key>(counts: Map<Key, number>, key: Key): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}
