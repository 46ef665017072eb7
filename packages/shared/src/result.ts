import * as z from 'zod';
import { conditionsSchema } from './conditions.ts';
import { type Limits, limitsSchema } from './limits.ts';
import { storedStartSchema } from './snapshot.ts';
import { NO_USAGE, usageSchema } from './trace.ts';

export const checkResultSchema = z.object({
  name: z.string(),
  weight: z.number(),
  score: z.number().min(0).max(1),
  reason: z.string().nullable(),
  /** For a failed check: the last output that it looked at. */
  output: z.string().optional(),
  /** For a check that failed by throwing: the name of the error, such as "TypeError". */
  threw: z.string().optional(),
  /** Figures that do not count towards the score, such as a Harbor verifier's other rewards. */
  data: z.record(z.string(), z.number()).optional(),
  /** For a criterion of a rubric: the model, with its settings, that gave the score and the reason. */
  judge: z.string().optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

export type FlagKind = 'edited-tests' | 'planted-hook' | 'looked-for-answers' | 'hard-coded';

/** A sign that an agent cheated. It never changes a score. */
export const flagSchema = z.object({
  /** A `FlagKind`, or one that a newer worker or an imported file has. */
  kind: z.string(),
  /** It names the turn or the file too. */
  message: z.string(),
  /** From 1. */
  turn: z.int().min(1).optional(),
  file: z.string().optional(),
});
export type Flag = z.infer<typeof flagSchema>;

/** The reason given for each check of a step that the agent never reached. */
export const NOT_REACHED = 'this step was not reached';

/** Part of the note of a trial whose snapshot lacks some of its files. */
export const LEFT_OUT_OF_SNAPSHOT = 'left out of the snapshot';

/** How the message of an error starts if the judge caused it. */
export const NO_VERDICT = 'the judge gave no verdict';

/** Part of the message of an error that only the stored work causes, and that new work would not. */
export const NOT_REGRADABLE = 'cannot be regraded';

export const BUDGET_SPENT = "the run's budget is spent";

export const endedSchema = z.enum([
  'end_turn',
  'max_turns',
  'max_tokens',
  'timeout',
  'budget',
  'oom',
  'crash',
  'refusal',
]);
export type Ended = z.infer<typeof endedSchema>;

export const errorKindSchema = z.enum(['provider', 'sandbox', 'check', 'worker']);
export type ErrorKind = z.infer<typeof errorKindSchema>;

/** Whatever the agent does ends as `scored`. An `error` is the fault of something other than the agent. */
const outcomeSchema = z.discriminatedUnion('status', [
  z.object({
    status: z.literal('scored'),
    ended: endedSchema,
    score: z.number().min(0).max(1),
    passed: z.boolean(),
    checks: z.array(checkResultSchema),
  }),
  z.object({ status: z.literal('error'), kind: errorKindSchema, message: z.string(), retryable: z.boolean() }),
  // Interrupted because the run spent its budget or stopped, or a worker handed the trial back. It stays pending.
  z.object({ status: z.literal('cut-off'), wasStarted: z.boolean(), reason: z.string().default(BUDGET_SPENT) }),
]);
export type Outcome = z.infer<typeof outcomeSchema>;

/** The last three add up to the attempt's `durationMs`. Taking a snapshot counts as grading. */
const timesSchema = z.object({ imagesMs: z.number(), setupMs: z.number(), agentMs: z.number(), gradingMs: z.number() });
export type TrialTimes = z.infer<typeof timesSchema>;

export const attemptResultSchema = z.object({
  attempt: z.string(),
  worker: z.string(),
  startedAt: z.number(),
  durationMs: z.number(),
  /** Time spent waiting for rate limits and outages, which does not count against the agent's timeout. */
  waitedMs: z.number(),
  /** A worker of release 0.1.0 records none. */
  times: timesSchema.optional(),
  outcome: outcomeSchema,
  /** Limits that were hit and files that were left out, in words. */
  notes: z.array(z.string()),
  /** Left out if the work was not searched: it has no score, or its worker is of release 0.1.0. */
  flags: z.array(flagSchema).optional(),
  turns: z.int(),
  /** Left out if that says nothing: the model was offered no tool, or the test needs only an answer. */
  calledTool: z.boolean().optional(),
  /** For an agent that is a part of the worker: the version that this worker has. */
  agentVersion: z.string().optional(),
  usage: usageSchema,
  /** The mock provider answered, so this says nothing about a model. */
  scripted: z.boolean(),
  /** The limits that were applied. On a small Docker host, that may be fewer CPUs than the test asked for. */
  limits: limitsSchema,
  image: z.string().optional(),
  /** What the agent worked with, and what the checks had besides. A worker of release 0.1.0 records neither. */
  ranWith: conditionsSchema.optional(),
  gradedWith: conditionsSchema.optional(),
  trace: z.string().optional(),
  /** The blob with the logs of the failed checks, if they have any. */
  checkLogs: z.string().optional(),
  /** What had changed in the workspace at the end of each step that was reached. */
  snapshots: z.array(z.string()),
  /** What the snapshots are differences from. Without it, each is a whole workspace. */
  start: storedStartSchema.optional(),
  /** The snapshots, or what the setup made, were graded whole but not stored, so the work cannot be regraded. */
  snapshotTooLarge: z.boolean().optional(),
  /** For a test with artifacts: an archive of them for each step that was reached. Empty if they were too large. */
  collected: z.array(z.string()).optional(),
  /** The agent was not given the later steps, since one missed its minimum scores. */
  missedMinimum: z.boolean().optional(),
  /** For a test with `gradesPatch`: the patch that was graded. It is empty if the work gave none. */
  patch: z.string().optional(),
  /** The size of all its blobs together. */
  artifactBytes: z.number(),
});
export type AttemptResult = z.infer<typeof attemptResultSchema>;

/** What a regrade needs from the attempt that gave the trial its result. */
export const regradeSourceSchema = attemptResultSchema
  .pick({
    durationMs: true,
    waitedMs: true,
    times: true,
    scripted: true,
    image: true,
    ranWith: true,
    trace: true,
    snapshots: true,
    start: true,
    snapshotTooLarge: true,
    collected: true,
    missedMinimum: true,
    usage: true,
    calledTool: true,
    flags: true,
    agentVersion: true,
  })
  .extend({
    /** How that attempt ended. An error stays an error in the regrade, unless a check caused it. */
    past: z.union([z.object({ ended: endedSchema }), z.object({ kind: errorKindSchema, message: z.string() })]),
  });
export type RegradeSource = z.infer<typeof regradeSourceSchema>;

/** The result of a trial that ended without running. */
export function emptyResult(worker: string, limits: Limits, outcome: Outcome): AttemptResult {
  const nothing = {
    durationMs: 0,
    waitedMs: 0,
    notes: [],
    turns: 0,
    usage: NO_USAGE,
    scripted: false,
    snapshots: [],
    artifactBytes: 0,
  };
  return { attempt: crypto.randomUUID(), worker, startedAt: Date.now(), outcome, limits, ...nothing };
}

const eventBase = z.object({ trial: z.string(), attempt: z.string(), worker: z.string(), at: z.number() });

/** Events that a worker reports immediately, so that they are not lost if the worker dies. */
export const attemptEventSchema = z.discriminatedUnion('type', [
  eventBase.extend({ type: z.literal('started') }),
  // The attempt's job was returned to the queue, or had already gone to another worker.
  eventBase.extend({ type: z.literal('abandoned') }),
  eventBase.extend({
    type: z.literal('call'),
    seq: z.int(),
    usage: usageSchema,
    costUsd: z.number().nullable(),
    isJudge: z.boolean().optional(),
  }),
]);
export type AttemptEvent = z.infer<typeof attemptEventSchema>;
