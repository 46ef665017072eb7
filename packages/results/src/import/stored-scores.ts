import type { TrialRecord } from '../reports/trial-record.ts';
import { shortKey } from './short-key.ts';

export type NamedScore = Pick<TrialRecord, 'test' | 'agent' | 'model' | 'repeat' | 'score'>;

/** Compares the scores of a run in the store with those of the same run in a file. */
export class StoredScores {
  /** The file has more trials, or more scores. */
  fileHasMore = false;
  /** The stored scores that the file has not repeated yet. */
  private readonly unmatched = new Map<string, number | null>();

  /** Takes a stored trial. All of those come before the file's. */
  add(trial: NamedScore): void {
    this.unmatched.set(keyOf(trial), trial.score);
  }

  /** Takes a trial of the file. */
  compare(trial: NamedScore): void {
    const key = keyOf(trial);
    const stored = this.unmatched.get(key);
    if (stored === undefined || (stored === null && trial.score !== null)) this.fileHasMore = true;
    if (stored === null || stored === trial.score) this.unmatched.delete(key);
  }

  /** The file has every stored trial, with its score. */
  get areInFile(): boolean {
    return this.unmatched.size === 0;
  }
}

export function keyOf({ test, agent, model, repeat }: NamedScore): string {
  return shortKey(test, agent, model, repeat);
}
