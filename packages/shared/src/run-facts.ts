// What a run says about itself: the name and labels that people give it, and who started it from what.
import * as z from 'zod';

/** Wherever a run's id is expected, this stands for the latest run. */
export const LATEST = 'latest';

const MAX_LABELS = 50;

/** An id becomes the name of a lock file and part of a URL, where "farm" and "latest" are reserved. */
export const runIdSchema = z
  .string()
  .regex(/^(?!latest$|farm$)\w[\w.-]{0,99}$/, 'expected an id of letters, digits, ".", "_" and "-"');

/** A colon would be read as that of RUN:TARGET. */
export const runNameSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][^\p{C}:]{0,99}(?<!\s)$/u,
    'expected a name of at most 100 characters that starts with a letter or a digit, and has no ":" and no space at its end',
  )
  .refine((name) => name !== LATEST, `"${LATEST}" always means the latest run; choose another name`)
  .refine((name) => !/^\d{8}-\d{6}/.test(name), "would be taken for a run's id; choose another name");

const labelKeySchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N}_./-]{0,62}$/u,
    'expected a key of at most 63 letters, digits, ".", "_", "/" and "-"',
  );

/** A label with no value has the empty text. */
export const labelsSchema = z
  .record(labelKeySchema, z.string().regex(/^\P{Cc}{0,200}$/u, 'expected one line of at most 200 characters'))
  .refine((labels) => Object.keys(labels).length <= MAX_LABELS, `a run has at most ${MAX_LABELS} labels`);

const commitSchema = z.object({
  /** The name of the repository's folder. */
  repository: z.string(),
  commit: z.string(),
  /** The working tree had changes, or files that git neither tracks nor ignores. */
  dirty: z.boolean(),
});
export type SuiteCommit = z.infer<typeof commitSchema>;

export const runFactsSchema = z.object({
  name: runNameSchema.optional(),
  labels: labelsSchema.optional(),
  /** As the client states it. Nothing verifies it. */
  startedBy: z.string().optional(),
  /** The command line, without its secrets. */
  command: z.string().optional(),
  /** One for each git repository that holds a suite of the run. */
  commits: z.array(commitSchema).optional(),
});
export type RunFacts = z.infer<typeof runFactsSchema>;

/** The fields are checked when they are printed, so that a scheduler keeps those that only a newer client knows. */
export const recordedSweepSchema = z.object({
  /** Those of a sweep file. */
  fields: z.record(z.string(), z.unknown()),
  /** The folder where their paths start. Empty for a run that came in a bundle. */
  cwd: z.string(),
});
export type RecordedSweep = z.infer<typeof recordedSweepSchema>;

/** The facts as JSON output has them, with no field left out. */
export interface ShownFacts {
  name: string | null;
  labels: Record<string, string>;
  startedBy: string | null;
  command: string | null;
  commits: SuiteCommit[];
}

export function shownFacts({ name, labels = {}, startedBy, command, commits = [] }: RunFacts): ShownFacts {
  return { name: name ?? null, labels, startedBy: startedBy ?? null, command: command ?? null, commits };
}

export const runEditSchema = z.object({
  /** Null takes the name away. */
  name: runNameSchema.nullable().optional(),
  /** These are added, or replace the labels with the same keys. */
  labels: labelsSchema.optional(),
  removeLabels: z.array(z.string()).optional(),
});
export type RunEdit = z.infer<typeof runEditSchema>;

/** Reads KEY=VALUE, or KEY alone. */
export function parseLabel(text: string): [key: string, value: string] {
  const [key = '', ...value] = text.split('=');
  return [key, value.join('=')];
}
