import { isDeepStrictEqual } from 'node:util';
import type { Decision, Override } from '@evalfarm/shared';
import { namedOverrides, testsSetAside } from '../store/overrides.ts';
import type { Store } from '../store/store.ts';
import { keyOf, type NamedScore } from './stored-scores.ts';

/** Compares what a run in the store overrides or sets aside with what the same run does in a file. */
export class StoredOverrides {
  differ = false;
  private readonly trials: Map<string, { score: number | null; overrides: Override[] }>;
  private readonly setAside: Map<string, Decision>;

  constructor(store: Store, run: string) {
    this.trials = new Map(
      namedOverrides(store, run).map((one) => [
        keyOf(one),
        { score: one.score, overrides: JSON.parse(one.overrides ?? '[]') },
      ]),
    );
    this.setAside = new Map([...testsSetAside(store, run).values()].map((one) => [one.test, one]));
  }

  /** Takes a trial of the file. A CSV file gives no time, and too little else to compare more than the effect. */
  compare(trial: NamedScore & { overrides?: Override[]; setAside?: Decision }): void {
    const { overrides, setAside } = trial;
    const [stored, storedAside] = [
      this.trials.size > 0 ? this.trials.get(keyOf(trial)) : undefined,
      this.setAside.get(trial.test),
    ];
    const hasSameOverrides =
      overrides?.[0]?.at === null ? trial.score === stored?.score : isDeepStrictEqual(overrides, stored?.overrides);
    const hasSameAside = setAside?.at === null ? storedAside !== undefined : setAside?.reason === storedAside?.reason;
    this.differ ||= !hasSameOverrides || !hasSameAside;
  }
}
