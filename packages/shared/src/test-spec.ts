import * as z from 'zod';
import { protocolSchema } from './adapter.ts';
import { artifactSchema, collectCommandSchema } from './artifacts.ts';
import { buildSourceSchema } from './build-source.ts';
import { type ServicesSpec, servicesSchema } from './services.ts';

export const DEFAULT_WORKDIR = '/workspace';
export const DEFAULT_USER = '1000';

const blobHash = z.string();

const rubricSchema = z.object({
  /** The judge decides on each by itself. */
  criteria: z.array(z.string()),
  /** What the judge is told with every criterion. */
  guidance: z.string().optional(),
});
export type Rubric = z.infer<typeof rubricSchema>;

const checkSpecSchema = z.object({
  name: z.string(),
  weight: z.number(),
  /** For a group of checks: its members' names are not prefixed with the group's name. */
  bare: z.boolean().optional(),
  /** The check's code gives a text, and the run's judge holds that against this. */
  rubric: rubricSchema.optional(),
});
export type CheckSpec = z.infer<typeof checkSpecSchema>;

/** Copies files into a folder, by default the workspace, and then runs a script. */
const actionSchema = z.object({
  files: blobHash.optional(),
  folder: z.string().optional(),
  /** Empties the folder first. */
  clear: z.boolean().optional(),
  run: z.string().optional(),
  user: z.string().optional(),
});
export type Action = z.infer<typeof actionSchema>;

/** The file that gets the code in the reply of `direct`. */
const answerFileSchema = z.object({
  path: z.string(),
  /** The Python function that the starting file leaves unfinished. The reply may then hold only its body. */
  function: z.string().optional(),
});
export type AnswerFile = z.infer<typeof answerFileSchema>;

const variables = z.record(z.string(), z.string());
const hosts = z.array(z.string());
/** An image's name, or what to build it from. Without one, the default image. */
const imageSchema = z.union([z.string(), buildSourceSchema]).optional();

/** A container of its own for a step's checks, which gets the step's artifacts and no snapshot. */
const verifierSchema = z.object({
  image: imageSchema,
  workdir: z.string().nullable(),
  env: variables,
  limits: z.object({ cpus: z.number(), memoryBytes: z.number(), diskBytes: z.number() }),
  /** Its own. It cannot reach the agent's. */
  services: servicesSchema.optional(),
  /** Actions that run before the artifacts are put there. */
  prepare: z.array(actionSchema),
});
export type VerifierSpec = z.infer<typeof verifierSchema>;

/** How the commands of a step's checks call the run's judge themselves. */
const verifierJudgeSchema = z.object({
  /** Their variables, in which the worker fills in EVALFARM_ORIGIN, EVALFARM_API_KEY and EVALFARM_MODEL. */
  env: variables,
  /** The judge must speak one of these. */
  protocols: z.array(protocolSchema),
});
export type VerifierJudge = z.infer<typeof verifierJudgeSchema>;

const stepSpecSchema = z.object({
  /** Actions that run before the prompt. */
  prepare: z.array(actionSchema),
  prompt: z.string(),
  answerFile: answerFileSchema.optional(),
  /** Overrides the test's timeout for this step. */
  timeoutMs: z.number().optional(),
  /** These four override the test's own. Where one step has such a field, all do, and `network` has the hosts of all. */
  user: z.string().nullish(),
  gradingUser: z.string().nullish(),
  agentHosts: hosts.optional(),
  gradingHosts: hosts.optional(),
  /** The hosts for `prepare` and `collect`. Default: the agent's. */
  setUpHosts: hosts.optional(),
  collect: z.array(collectCommandSchema).optional(),
  /** Where one step has this field, all do. */
  artifacts: z.array(artifactSchema).optional(),
  /** For a test that is otherwise graded in place. */
  verifier: verifierSchema.optional(),
  /** Actions that run in the grading container before the checks, such as adding the hidden files. */
  reveal: z.array(actionSchema),
  run: z.string().optional(),
  checks: z.array(checkSpecSchema),
  /** If the test's `code` exports a function, it is called with this data to make the checks. */
  data: z.unknown().optional(),
  judge: verifierJudgeSchema.optional(),
  /** The checks read only the answer and the trace, so grading needs no container. */
  isAnswerOnly: z.boolean().optional(),
  /** The most prompts for this step. Above 1, failed checks are sent back as the next prompt until they pass. */
  maxIterations: z.number(),
  /** The minimum score that each named check needs for the trial to go on to the next step. */
  gate: z.record(z.string(), z.number()).optional(),
});
export type StepSpec = z.infer<typeof stepSpecSchema>;

const solutionSchema = z.object({ name: z.string(), right: z.boolean(), steps: z.array(actionSchema) });

const mcpServerSpecSchema = z.union([
  z.object({ name: z.string(), command: z.string(), env: variables }),
  z.object({ name: z.string(), url: z.string(), transport: z.enum(['streamable-http', 'sse']), headers: variables }),
]);
export type McpServerSpec = z.infer<typeof mcpServerSpecSchema>;

/** A test as a worker gets it: plain data, with its files and check functions as blobs. */
export const testSpecSchema = z.object({
  name: z.string(),
  /** The oldest job format whose workers can run this test, if an older worker would ignore one of its fields. */
  jobVersion: z.int().optional(),
  /** An ES module whose default export holds this test's check functions. */
  code: blobHash,
  steps: z.array(stepSpecSchema),
  /** Merges checks of the same name across the steps. With it, an agent that ends a step early still gets the next. */
  combine: z.enum(['mean', 'final']).optional(),
  solutions: z.array(solutionSchema),
  image: imageSchema,
  install: z.string().optional(),
  /** The starting files that `install` finds in the workspace. */
  installFiles: blobHash.optional(),
  runsEntrypoint: z.boolean().optional(),
  /** For `workdir`, `user` and `gradingUser`, null means the image's own setting. */
  workdir: z.string().nullable(),
  user: z.string().nullable(),
  gradingUser: z.string().nullish(),
  env: variables.optional(),
  /** The agent's commands get the variables that root's ~/.bashrc sets. */
  readsBashrc: z.boolean().optional(),
  network: z.object({ agent: z.array(z.string()), grading: z.array(z.string()) }),
  hostedTools: z.boolean(),
  mcp: z
    .object({
      files: blobHash.optional(),
      servers: z.array(mcpServerSpecSchema),
    })
    .optional(),
  services: servicesSchema.optional(),
  /** The folder in the agent's container that holds its skills. */
  skillsDir: z.string().optional(),
  grading: z.enum(['fresh', 'in-place']),
  /** The checks get the image as it is, and the agent's work only as a git patch, in `PATCH_FILE`. */
  gradesPatch: z.boolean().optional(),
  keepProcesses: z.boolean(),
  /**
   * When the reference solution is run as a control: `always` after a failed check, or only `when-broken`, after a
   * check or script that gave no verdict.
   */
  control: z.enum(['always', 'when-broken']).optional(),
  /**
   * For a mutant, of which only passing matters: the trial ends at the first failed check, and no command of a check gets
   * longer than this.
   */
  failFastMs: z.number().optional(),
});
export type TestSpec = z.infer<typeof testSpecSchema>;

/** Whether some step's checks run in the agent's container. */
export function gradesInPlace({ grading, steps }: TestSpec): boolean {
  return grading === 'in-place' && steps.some(({ verifier }) => !verifier);
}

/** Every host that is allowed in the agent's container at some time. */
export function hostsOfAgentContainer({ grading, network, steps }: TestSpec): string[] {
  const ofSteps = steps.flatMap(({ setUpHosts = [], gradingHosts = network.grading, verifier }) =>
    grading === 'in-place' && !verifier ? [...setUpHosts, ...gradingHosts] : setUpHosts,
  );
  return [...network.agent, ...ofSteps];
}

/** The services of the agent's container, and those of each step's verifier. */
export function allServicesOf({ services, steps }: TestSpec): ServicesSpec[] {
  return [services, ...steps.map(({ verifier }) => verifier?.services)].flatMap((one) => one ?? []);
}

export function hasRubric({ steps }: TestSpec): boolean {
  return steps.some(({ checks }) => checks.some(({ rubric }) => rubric));
}
