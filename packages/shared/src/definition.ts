import * as z from 'zod';
import { hashOf } from './blob.ts';
import { buildHashOf } from './build-source.ts';
import { fieldsOf, STEP_FIELDS, TEST_FIELDS, withSortedKeys } from './identity.ts';
import type { AgentSpec } from './job.ts';
import type { ModelSpec } from './model.ts';
import { gradesInPlace, type StepSpec, type TestSpec } from './test-spec.ts';

/**
 * Short hashes that tell whether two runs used the same test, one for each `Part` of identity.ts. None covers its limits or
 * its solutions.
 */
export const definitionSchema = z.object({
  /** The hash of everything that the agent is given. */
  task: z.string(),
  /** The hash of how the agent is run, such as the timeouts of steps. Release 0.1.0 exported and submitted none. */
  settings: z.string().optional(),
  /** The hash of everything that grades its work. That includes the code of the whole suite file, and the judge. */
  checks: z.string(),
});
export type Definition = z.infer<typeof definitionSchema>;

/**
 * The fields that are named here keep their places, so that hashes in older exports still compare. Every other field goes
 * where identity.ts puts it.
 */
export function definitionOf(spec: TestSpec, judge?: ModelSpec): Definition {
  const {
    name: _,
    steps,
    image,
    install,
    runsEntrypoint,
    workdir,
    user,
    env,
    network,
    hostedTools,
    mcp,
    ...more
  } = spec;
  const { services, skillsDir, code, combine, grading, gradingUser, ...rest } = more;
  const ofSteps = steps.map(hashedFieldsOf);
  const judging = judge ? [judge.id, withSortedKeys(judge.settings)] : [];
  return {
    task: digest([
      ofSteps.map(({ task }) => task),
      ...[image, install, runsEntrypoint, workdir, user, env, network.agent, hostedTools, mcp],
      ...ifAny({ services, skillsDir, ...fieldsOf(rest, TEST_FIELDS, 'task') }),
    ]),
    settings: digest(
      withSortedKeys([
        fieldsOf(spec, TEST_FIELDS, 'settings'),
        steps.map((step) => fieldsOf(step, STEP_FIELDS, 'settings')),
      ]),
    ),
    checks: digest([
      ofSteps.map(({ checks }) => checks),
      ...[code, combine, grading, gradingUser, network.grading, ...judging],
      ...ifAny(fieldsOf(rest, TEST_FIELDS, 'checks')),
    ]),
  };
}

function hashedFieldsOf(step: StepSpec): Record<'task' | 'checks', unknown[]> {
  const { prepare, prompt, maxIterations, reveal, run, checks, data, gate, ...rest } = step;
  return {
    task: [prepare, prompt, maxIterations, ...ifAny(fieldsOf(rest, STEP_FIELDS, 'task'))],
    checks: [reveal, run, checks, data, gate, ...ifAny(fieldsOf(rest, STEP_FIELDS, 'checks'))],
  };
}

/** What decides which artifacts a step leaves. */
export function collectionOf({ artifacts, collect }: StepSpec): object {
  return { artifacts, collect };
}

/** For fields that came after a release, so that a test without them keeps its hashes. */
function ifAny(fields: object): unknown[] {
  return Object.values(fields).some((value) => value !== undefined) ? [withSortedKeys(fields)] : [];
}

/** A short hash of an agent's command, settings and files, without its version. Null if an import did not give one. */
export function agentDefinitionOf(spec: AgentSpec): string | null {
  if (spec.kind === 'imported') return spec.definition ?? null;
  return digest(withSortedKeys({ ...spec, version: undefined }));
}

/** Why no work on this test can be graded again, whatever its checks become. Undefined if it can. */
export function whyNeverRegradable(spec: TestSpec): string | undefined {
  if (gradesInPlace(spec)) return 'it is graded in place, in a container that is gone';
  if (spec.services && spec.steps.some(({ isAnswerOnly, verifier }) => !isAnswerOnly && !verifier))
    return 'its checks can reach services, whose state is in no snapshot';
  if (spec.steps.some(({ maxIterations }) => maxIterations > 1)) return 'its checks were fed back to the agent';
  return undefined;
}

/** The same text for all tests that run in the same image. Undefined for the default image. */
export function imageKeyOf({
  image,
  install,
  installFiles,
}: Pick<TestSpec, 'image' | 'install' | 'installFiles'>): string | undefined {
  if (install) return `install ${hashOf(JSON.stringify([image, install, installFiles])).slice(0, 16)}`;
  return typeof image === 'object' ? `context ${buildHashOf(image)}` : image && `name ${image}`;
}

/** The image's name, or the `buildHashOf` its source. The result of an install script has neither. */
export function parseImageKey(key: string): { name?: string; context?: string } {
  const [, kind = '', value] = /^(name|context) (.*)$/s.exec(key) ?? [];
  return kind ? { [kind]: value } : {};
}

function digest(value: unknown): string {
  return hashOf(JSON.stringify(value)).slice(0, 12);
}
