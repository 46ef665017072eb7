import { type OverriddenTrial, overridesOf } from '../reports/overrides.ts';
import type { TestSetAside } from '../store/overrides.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunData } from './run-cache.ts';

/** The tests that are set aside, and then the overridden trials. */
export type OverridesView = Page<TestSetAside | OverriddenTrial>;

const PAGE_SIZE = 20;

export function overridesView({ store, run }: RunData, page: number): OverridesView {
  const { setAside, trials } = overridesOf(store, run);
  return pageOf([...setAside, ...trials], page, PAGE_SIZE);
}
