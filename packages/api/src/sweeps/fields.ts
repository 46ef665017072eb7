// The fields of a sweep file. Each is the option of `run` with that name, so a new option needs only a line here.
import {
  agentEntriesSchema,
  confidenceSchema,
  durationMs,
  labelsSchema,
  runNameSchema,
  seedSchema,
  sizeBytes,
  webhookUrlSchema,
  widthSchema,
} from '@evalfarm/shared';
import * as z from 'zod';

const text = z.string().min(1, 'must not be empty');
const texts = z.array(text);
const count = z.int().positive();
const variable = z.string().regex(/^[A-Za-z_]\w*(=|$)/, 'expected NAME or NAME=VALUE');

export const targetsSchema = z.array(z.strictObject({ agent: text.optional(), model: text.nullish() })).min(1);

/** What a run is. It records these, and they are printed in this order. */
export const RECORDED_FIELDS = {
  name: runNameSchema.describe("The run's name"),
  labels: z
    .union([labelsSchema, texts], 'expected KEY: VALUE pairs, or a list of KEY or KEY=VALUE')
    .describe('Labels to find the run by'),
  suites: texts.min(1).describe('Names of suites, or paths from this file'),
  tests: texts.describe('Only the tests that match one of these globs, as name or suite/name'),
  tags: texts.describe('Only the tests that have one of these tags'),
  first: count.describe('Only this many of the selected tests, from the start'),
  sample: count.describe('Only this many of the selected tests, chosen by the seed'),
  seed: seedSchema.describe('The same seed makes the same choices'),
  repeats: count.describe('Trials for each test and target'),
  targets: targetsSchema.describe('The exact pairs of an agent and a model'),
  agents: z
    .union([texts.min(1), agentEntriesSchema], 'expected a list of names, or definitions by name')
    .describe('Variants and agents of your own, by name; or a list of names. Without "targets", all of them run'),
  models: texts.min(1).describe('In place of "targets": the models that each of the agents runs with'),
  judge: text.describe('The model that judges rubrics, and that Harbor verifiers call'),
  env: z
    .union([z.array(variable), z.record(variable, z.string())], 'expected a list of NAME or NAME=VALUE')
    .describe('Variables that Harbor tasks ask for. A name alone takes its value from the environment'),
  timeout: durationMs.describe("The agent's time for each prompt, such as 5m, in place of the tests' own"),
  maxTurns: count.describe("Model calls for each prompt, in place of the tests' own"),
  budget: z.number().positive().describe('The most that the run may spend, in USD'),
  reuse: z.boolean().describe('Take the matching trials from the store, and run only the rest'),
  race: z.boolean().describe('Drop each target as soon as it is beaten, until the best is left'),
  best: count.describe('How many winners the race looks for'),
  confidence: confidenceSchema.describe('How sure the race must be that a target is beaten'),
  stopAtWidth: widthSchema.describe('Stop each target once its 95% interval is no wider than this'),
  adaptiveRepeats: z.boolean().describe('Repeat a test more than three times only if those three disagree'),
  allowNetwork: z.boolean().describe('Let the tests that ask for it reach any public host'),
  keepProcesses: z.boolean().describe('When grading in place, leave running what the agent started'),
  minScore: z.number().min(0).max(1).describe('Exit with 1 if a target scores less'),
  baseline: text.describe('Exit with 1 if a target has dropped since this run, or this exported file'),
  project: text.describe("For ai-eval: the project's folder"),
  image: z.string().describe("For ai-eval: an image that has the project's dependencies"),
  install: z.string().describe('For ai-eval: the command that installs them'),
  maxIterations: count.max(100).describe('For ai-eval: prompts for each agent'),
};

// The error is built with `input: null`, so that the password is never echoed.
const urlWithoutPassword = text.superRefine((url, context) => {
  if (/@|[?&]password=/i.test(url))
    context.addIssue({ code: 'custom', input: null, message: 'must hold no password. Give such a URL as a flag' });
});

/** `${NAME}`, which keeps a secret out of the file. */
export const FROM_VARIABLE = /^\$\{([A-Za-z_]\w*)\}$/;

const webhookUrlOrVariable = z.string().superRefine((value, context) => {
  if (!FROM_VARIABLE.test(value) && !webhookUrlSchema.safeParse(value).success)
    context.addIssue({ code: 'custom', input: null, message: `expected an http:// or https:// URL, or \${NAME}` });
});

/** Where and how a run is carried out. These are not recorded, so that a printed file works on any farm. */
const FARM_FIELDS = {
  store: text.describe('The folder where runs are kept'),
  server: urlWithoutPassword.describe('A scheduler, in place of the store'),
  redis: urlWithoutPassword.describe("A fleet's Redis, in place of a private one"),
  prefix: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'expected letters, digits, ".", "_" and "-"')
    .describe("The prefix of the farm's keys in Redis"),
  concurrency: count.describe('Trials at once, for a run on this machine'),
  imageCache: sizeBytes.describe('The disk for images, for a run on this machine'),
  patience: durationMs.describe('How long to wait for a paused model when nothing else is left'),
  notify: webhookUrlOrVariable.describe(`A webhook's URL, or \${NAME} for a variable that holds it`),
  apply: z.boolean().describe('For ai-eval: write the best patch into the project, if it passes'),
};

/** The options of `run` that a file cannot have, each with what to do instead. */
export const NOT_IN_A_FILE: Record<string, string> = {
  token: 'a secret does not belong in a sweep file. Set EVALFARM_TOKEN',
  detach: 'give it as the flag --detach',
  dryRun: 'give it as the flag --dry-run',
  json: 'give it as the flag --json',
  file: 'a sweep file cannot include another',
};

export const sweepSchema = z.strictObject({ $schema: z.string(), ...RECORDED_FIELDS, ...FARM_FIELDS }).partial();

/** A sweep as it is written, so a duration is text. */
export type Sweep = z.input<typeof sweepSchema>;

/** The JSON Schema of a sweep file, for editors. */
export function sweepJsonSchema(): object {
  return {
    title: 'An evalfarm sweep',
    ...z.toJSONSchema(sweepSchema, { io: 'input', target: 'draft-7', unrepresentable: 'any' }),
  };
}
