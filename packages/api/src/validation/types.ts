// What `validate` gives. docs/validating.md describes the fields.
import type { TestValidation as SolutionsValidation } from '@evalfarm/suites';
import type { EquivalentMutant } from '@evalfarm/suites/authoring';

export interface MutantResult {
  id: string;
  /** With a `reason`, this is its entry for the test's `equivalentMutants`. */
  mark: Omit<EquivalentMutant, 'reason'>;
  line: number;
  /** The lines of a unified diff against the reference. */
  diff: string[];
  status: 'killed' | 'survived' | 'equivalent' | 'error';
  /** The check that killed it, the reason of its mark, or the error. Null for a survivor. */
  detail: string | null;
  trial: string;
}

export interface MutantCounts {
  killed: number;
  survived: number;
  equivalent: number;
  errors: number;
  /** Of those that were killed or survived. Null if there are none. */
  shareKilled: number | null;
}

export interface TestMutation extends MutantCounts {
  /** How many mutants there were to choose from. */
  possible: number;
  /** Why the test has no mutants, if it has none. */
  skipped: string | null;
  mutants: MutantResult[];
}

export interface MutationSummary extends MutantCounts {
  /** Null if no test has mutants. */
  run: string | null;
  /** Why `minKilled` is not met, if it is not. */
  problem: string | null;
}

export interface TestValidation extends SolutionsValidation {
  /** With `mutate`. */
  mutation?: TestMutation;
}

export interface MutateOptions {
  /** Also run small faulty versions of each reference. */
  mutate?: boolean;
  /** The most mutants for each test, besides its marked ones. Default 30. */
  mutants?: number;
  /** The share of all mutants that must be killed, from 0 to 1. */
  minKilled?: number;
}
