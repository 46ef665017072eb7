// Overriding verdicts, setting tests aside, and undoing both.
import type { OverriddenTrial, RunOverrides, SetAsideResult } from '@evalfarm/results';
import { LATEST } from '@evalfarm/shared';
import { checkOptions, checkText } from './check-options.ts';
import { openResults } from './open-results.ts';
import type { RunSelection, SourceOptions } from './options.ts';
import { currentUser } from './provenance.ts';

interface DecisionOptions extends SourceOptions {
  reason: string;
  /** Who decides. Default: as for a run's `startedBy`. */
  by?: string;
}

export interface OverrideOptions extends DecisionOptions {
  /** The name of a check. Default: the whole trial. */
  check?: string;
  /** From 0 to 1. Only 1 passes. */
  score: number;
}

export interface SetAsideOptions extends DecisionOptions, RunSelection {}

/** Gives a trial, or one of its checks, another score. The original stays. `trial` is as for `show`. */
export async function override(trial: string | number, options: OverrideOptions): Promise<OverriddenTrial> {
  checkOptions('override', options);
  const { check, score, reason, by = currentUser() } = options;
  using results = openResults(options);
  return await results.override(String(trial), { check, score, reason, by });
}

/** Without `check`, it undoes all of the trial's overrides. */
export async function undoOverride(
  trial: string | number,
  options: SourceOptions & Pick<OverrideOptions, 'check'> = {},
): Promise<OverriddenTrial> {
  checkOptions('undoOverride', options);
  using results = openResults(options);
  return await results.undoOverride(String(trial), options.check);
}

/** Takes a test out of one run's figures. Its trials stay. */
export async function setAside(test: string, options: SetAsideOptions): Promise<SetAsideResult> {
  checkText('setAside', { test });
  checkOptions('setAside', options);
  const { run = LATEST, reason, by = currentUser() } = options;
  using results = openResults(options);
  return await results.setAside(run, { test, reason, by });
}

export async function undoSetAside(test: string, options: SourceOptions & RunSelection = {}): Promise<SetAsideResult> {
  checkText('undoSetAside', { test });
  checkOptions('undoSetAside', options);
  using results = openResults(options);
  return await results.undoSetAside(options.run ?? LATEST, test);
}

export async function listOverrides(options: SourceOptions & RunSelection = {}): Promise<RunOverrides> {
  checkOptions('listOverrides', options);
  using results = openResults(options);
  return await results.overrides(options.run);
}
