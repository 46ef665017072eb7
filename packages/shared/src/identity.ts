// What each input of a trial can change. A field that is added to one of these types does not compile until it is listed.
import { hashOf } from './blob.ts';
import type { AgentSpec } from './job.ts';
import type { Limits } from './limits.ts';
import type { ModelSpec } from './model.ts';
import type { PlannedTest, Target } from './plan.ts';
import type { StepSpec, TestSpec } from './test-spec.ts';

/**
 * `task` is what the agent is given. Work on another task can be neither reused nor regraded.
 * `settings` are how the agent is run. Work under other settings is not reused, though `regrade` takes it.
 * `checks` only grade the work, so after a change it is graded again.
 */
export type Part = 'task' | 'settings' | 'checks';

/** A field with no part cannot move a score. */
type Parts<Spec> = Record<Spec extends unknown ? keyof Spec : never, Part[]>;

export const TEST_FIELDS: Parts<Omit<TestSpec, 'steps'>> = {
  // Two tests with the same content are still two samples, and must not share work.
  name: ['task'],
  jobVersion: [],
  code: ['checks'],
  combine: ['settings', 'checks'],
  // The control, which runs the reference, can only turn a score into an error. For a solution as an agent, see `identityOf`.
  solutions: [],
  control: [],
  image: ['task'],
  install: ['task'],
  installFiles: ['settings'],
  runsEntrypoint: ['task'],
  workdir: ['task'],
  user: ['task'],
  gradingUser: ['checks'],
  env: ['task'],
  readsBashrc: ['settings'],
  network: ['task', 'checks'],
  hostedTools: ['task'],
  mcp: ['task'],
  services: ['task'],
  skillsDir: ['task'],
  grading: ['checks'],
  gradesPatch: ['checks'],
  failFastMs: ['checks'],
  keepProcesses: ['settings'],
};

export const STEP_FIELDS: Parts<StepSpec> = {
  prepare: ['task'],
  prompt: ['task'],
  answerFile: ['settings'],
  timeoutMs: ['settings'],
  user: ['task'],
  gradingUser: ['checks'],
  agentHosts: ['task'],
  gradingHosts: ['checks'],
  setUpHosts: ['task'],
  collect: ['settings', 'checks'],
  artifacts: ['settings', 'checks'],
  verifier: ['checks'],
  reveal: ['checks'],
  run: ['checks'],
  checks: ['checks'],
  data: ['checks'],
  judge: ['checks'],
  isAnswerOnly: ['checks'],
  maxIterations: ['task'],
  gate: ['settings', 'checks'],
};

export const LIMIT_FIELDS: Parts<Limits> = {
  timeoutMs: ['settings'],
  maxTurns: ['settings'],
  maxCostUsd: ['settings'],
  checkTimeoutMs: ['checks'],
  memoryBytes: ['settings', 'checks'],
  diskBytes: ['settings', 'checks'],
  cpus: ['settings', 'checks'],
  processes: ['settings', 'checks'],
};

const AGENT_FIELDS: Parts<AgentSpec> = {
  kind: ['settings'],
  version: ['settings'],
  name: ['settings'],
  definition: ['settings'],
  package: ['settings'],
  files: ['settings'],
  install: ['settings'],
  protocols: ['settings'],
  renamesModel: ['settings'],
  env: ['settings'],
  home: ['settings'],
  command: ['settings'],
  resume: ['settings'],
  instructions: ['settings'],
  instructionsFile: ['settings'],
};

const MODEL_FIELDS: Parts<ModelSpec> = {
  id: ['settings'],
  settings: ['settings'],
  sideModels: ['settings'],
  // Except under a cost limit: see `identityOf`.
  prices: [],
};

/** The fields of one part that are set. `false` counts as not set. */
export function fieldsOf(values: object, table: Record<string, Part[]>, part: Part): object {
  const entries = Object.entries(values);
  return Object.fromEntries(
    entries.filter(([name, value]) => value !== undefined && value !== false && table[name]?.includes(part)),
  );
}

/** A short hash that does not depend on the order of keys. */
export function digestOf(value: unknown): string {
  return hashOf(JSON.stringify(withSortedKeys(value))).slice(0, 16);
}

export function withSortedKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, one]) => [key, withSortedKeys(one)]));
}

/** A test's half of the identity of its trials. */
export interface TestKey {
  hash: string;
  hasCostLimit: boolean;
  spec: string;
}

/** A target's half. The halves are hashed apart, so that a run needs no hash for each trial. */
export interface TargetKey {
  hash: string;
  hashWithPrices: string;
  isSolution: boolean;
}

/** Undefined for a test that was imported, or planned by a release whose definitions were not complete. */
export function testKeyOf({ name, definition, limits, spec }: PlannedTest): TestKey | undefined {
  if (!definition?.settings || !spec) return undefined;
  const hash = digestOf([name, definition.task, definition.settings, fieldsOf(limits, LIMIT_FIELDS, 'settings')]);
  return { hash, hasCostLimit: limits.maxCostUsd !== undefined, spec };
}

/** It covers the agent's name, so that two names for one agent, as in an A/A experiment, never share work. */
export function targetKeyOf({ agent, spec, modelSpec }: Target): TargetKey {
  const model = modelSpec && fieldsOf(modelSpec, MODEL_FIELDS, 'settings');
  const hash = digestOf([agent, fieldsOf(spec, AGENT_FIELDS, 'settings'), model]);
  return { hash, hashWithPrices: digestOf([hash, modelSpec?.prices]), isSolution: spec.kind === 'solution' };
}

/**
 * With the repeat's number, this names all that a plan says about a trial's work. `gradingKeyOf` names how it is graded,
 * and `Conditions` have what only a worker knows.
 */
export function identityOf(test: TestKey, target: TargetKey): string {
  // A solution is a part of its test, and prices decide when a cost limit stops the agent.
  const solution = target.isSolution ? test.spec.slice(0, 16) : '';
  return test.hash + (test.hasCostLimit ? target.hashWithPrices : target.hash) + solution;
}

export function gradingKeyOf({ definition, limits }: Pick<PlannedTest, 'definition' | 'limits'>): string {
  return JSON.stringify([definition?.checks, withSortedKeys(fieldsOf(limits, LIMIT_FIELDS, 'checks'))]);
}
