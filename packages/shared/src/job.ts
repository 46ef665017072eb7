import * as z from 'zod';
import { adapterSchema } from './adapter.ts';
import { limitsSchema } from './limits.ts';
import { modelSpecSchema } from './model.ts';
import { regradeSourceSchema } from './result.ts';
import type { TestSpec } from './test-spec.ts';

const { instructions, env, files } = adapterSchema.shape;

export const agentSpecSchema = z.discriminatedUnion('kind', [
  // A release before version 2 of `builtin` recorded none.
  z.object({ kind: z.literal('builtin'), version: z.string().optional(), instructions, env, files }),
  z.object({ kind: z.literal('direct'), version: z.string(), instructions }),
  z.object({ kind: z.literal('nop') }),
  z.object({ kind: z.literal('solution'), name: z.string() }),
  // The agent of imported results. It cannot be run. `definition` is the hash that the file gave for it.
  z.object({ kind: z.literal('imported'), version: z.string().nullable(), definition: z.string().optional() }),
  // Unlike in the config, `files` is a blob's hash here, and a package's `version` is exact.
  adapterSchema.extend({ kind: z.literal('command') }),
]);
export type AgentSpec = z.infer<typeof agentSpecSchema>;

/** Raise one with any change that can move a score: to the agent's prompt, its tools or its calls. */
export const OWN_AGENT_VERSIONS = { builtin: '2', direct: '1' } as const;

/** Whether the agent's loop runs in the worker, and not in the container. */
export function runsInWorker(agent: AgentSpec): agent is Extract<AgentSpec, { kind: keyof typeof OWN_AGENT_VERSIONS }> {
  return agent.kind in OWN_AGENT_VERSIONS;
}

export function agentVersionOf(agent: AgentSpec): string | null {
  return ('version' in agent && agent.version) || null;
}

/** Raise it when a job or a TestSpec gains something that an older worker must not ignore. */
export const JOB_VERSION = 4;

/** The oldest format that can hold a job, so that older workers still take the jobs that they can do. */
export function jobVersionFor(
  { agent, judge, source }: Pick<TrialJob, 'agent' | 'judge' | 'source'>,
  test: Pick<TestSpec, 'jobVersion'> = {},
): number {
  // An older worker or scheduler would drop these fields, and run the plain agent under the variant's name.
  if (('instructions' in agent && agent.instructions) || (agent.kind === 'builtin' && (agent.env || agent.files)))
    return Math.max(test.jobVersion ?? 1, 4);
  // An older worker would grade a difference as if it were the whole workspace.
  return Math.max(test.jobVersion ?? 1, source?.start ? 3 : 1, agent.kind === 'direct' || judge ? 2 : 1);
}

const JOB_NAME = 'trial';

/** An image's key goes into the job's name, which Redis can read without parsing the job, and which older workers ignore. */
export function jobNameFor(image: string | undefined): string {
  return image ? `${JOB_NAME} ${image}` : JOB_NAME;
}

export function imageOfJobName(name: string): string | undefined {
  return name.slice(JOB_NAME.length + 1) || undefined;
}

export const jobSchema = z.object({
  version: z.int().min(1).max(JOB_VERSION),
  run: z.string(),
  trial: z.string(),
  /** How often the scheduler has enqueued this trial before. */
  round: z.int(),
  /** Workers have died while running this trial, so it must run with no other trial on the same worker. */
  alone: z.boolean().optional(),
  /** The hash of the blob that holds the TestSpec. */
  test: z.string(),
  agent: agentSpecSchema,
  model: modelSpecSchema.nullable(),
  /** The model that judges the test's rubrics, if it has any. */
  judge: modelSpecSchema.optional(),
  limits: limitsSchema,
  /** The scheduler can store a snapshot that is a difference. One of release 0.1.0 takes each for a whole workspace. */
  acceptsDifferences: z.boolean().optional(),
  /** For a regrade: the earlier attempt whose work is graded. No agent runs. */
  source: regradeSourceSchema.optional(),
});
export type TrialJob = z.infer<typeof jobSchema>;
