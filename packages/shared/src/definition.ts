import * as z from 'zod';
import { hashOf } from './blob.ts';
import { buildHashOf } from './build-source.ts';
import type { AgentSpec } from './job.ts';
import type { ModelSpec } from './model.ts';
import { gradesInPlace, type StepSpec, type TestSpec } from './test-spec.ts';

/** Two short hashes that tell whether two runs used the same test. Neither covers its limits or its solutions. */
export const definitionSchema = z.object({
  /** The hash of everything that the agent is given. */
  task: z.string(),
  /** The hash of everything that grades its work. That includes the code of the whole suite file, and the judge. */
  checks: z.string(),
});
export type Definition = z.infer<typeof definitionSchema>;

export function definitionOf(spec: TestSpec, judge?: ModelSpec): Definition {
  const { steps, image, install, runsEntrypoint, workdir, user, env, network, hostedTools, mcp } = spec;
  const prompts = steps.map(({ prepare, prompt, maxIterations, user, agentHosts, setUpHosts }) => [
    prepare,
    prompt,
    maxIterations,
    ...ifAny({ user, agentHosts, setUpHosts }),
  ]);
  const gradings = steps.map((step) => {
    const { reveal, run, checks, data, gate, gradingUser, gradingHosts, verifier, judge } = step;
    return [
      reveal,
      run,
      checks,
      data,
      gate,
      ...ifAny({ gradingUser, gradingHosts, verifier, judge, ...collectionOf(step) }),
    ];
  });
  const judging = judge ? [judge.id, withSortedKeys(judge.settings)] : [];
  return {
    task: digest([
      prompts,
      image,
      install,
      runsEntrypoint,
      workdir,
      user,
      env,
      network.agent,
      hostedTools,
      mcp,
      ...ifAny({ services: spec.services, skillsDir: spec.skillsDir }),
    ]),
    checks: digest([gradings, spec.code, spec.combine, spec.grading, spec.gradingUser, network.grading, ...judging]),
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

function withSortedKeys(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, one]) => [key, withSortedKeys(one)]));
}

function digest(value: unknown): string {
  return hashOf(JSON.stringify(value)).slice(0, 12);
}
