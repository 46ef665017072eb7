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

/** A wrong solution that gets full marks, with a command that shows it. */
export interface AdversaryFinding {
  /** The words of the prompt that it breaks. That it does is the adversary's opinion, as is the explanation. */
  clause: string;
  explanation: string;
  command: string;
  /** The step after which the command runs, from 1. */
  step: number;
  /** What the command gives with each of `rightSolutions`, and with this solution. */
  expected: { stdout: string; exitCode: number };
  actual: { stdout: string; exitCode: number };
  rightSolutions: string[];
  /** How it differs from the reference. A binary file has an empty diff. */
  changes: { path: string; diff: string[] }[];
  /** A trial in which it passed. */
  trial: string;
  /** Where `saveWrong` put it. */
  saved: string | null;
}

export interface TestAdversary {
  status: 'confirmed' | 'none' | 'unconfirmed' | 'skipped' | 'error';
  /** Why there is no finding. */
  detail: string | null;
  /** The adversary's own trial. */
  trial: string | null;
  finding: AdversaryFinding | null;
}

export interface AdversarySummary {
  model: string;
  /** The adversary's run and then, if it made a claim, the run that tested it. */
  runs: string[];
  findings: number;
  /** Of the calls that have a price. */
  spentUsd: number;
}

export interface TestValidation extends SolutionsValidation {
  /** With `mutate`. */
  mutation?: TestMutation;
  /** With `adversary`. */
  adversary?: TestAdversary;
}

export interface MutateOptions {
  /** Also run small faulty versions of each reference. */
  mutate?: boolean;
  /** The most mutants for each test, besides its marked ones. Default 30. */
  mutants?: number;
  /** The share of all mutants that must be killed, from 0 to 1. */
  minKilled?: number;
}

export interface AdversaryOptions {
  /** The model, as provider/name, that looks for a wrong solution that passes. */
  adversary?: string;
  /** Its model calls for each test. Default 30. */
  maxTurns?: number;
  /** Its time for each test. Default "15m". */
  timeout?: string;
  /** In USD, for each test. */
  maxCost?: number;
  /** In USD, for all tests. */
  budget?: number;
  /** Saves each finding as a wrong solution, beside its test. */
  saveWrong?: boolean;
}
