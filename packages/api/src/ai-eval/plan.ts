import {
  type CheckSelection,
  type HarnessRecord,
  type HarnessTask,
  readHarness,
  writeTestFolder,
} from '@evalfarm/ai-eval';
import { type Plan, plural, UserError } from '@evalfarm/shared';
import { DEFAULT_MAX_ITERATIONS } from '../defaults.ts';
import { cwdOf } from '../options.ts';
import { configFolderOf, type PlanningOptions, planFrom } from '../planning.ts';
import { HarnessRunner } from './harness-runner.ts';
import { environmentOf, openProject, type ProjectOptions, projectPathOf } from './project.ts';

/** Reads the project and its harness afresh, since either may have changed after the harness was written. */
export function currentTask(options: ProjectOptions): {
  task: HarnessTask;
  record: HarnessRecord;
  configFolder: string;
} {
  const { record, harness } = readHarness(projectPathOf(options));
  if (!record || !harness)
    throw new UserError(
      `There is no harness in ${options.project ?? 'this folder'}. Write one first: evalfarm generate-eval "<the requirement>"`,
    );
  const task = { project: openProject(options), harness, environment: environmentOf(options, record) };
  return { task, record, configFolder: configFolderOf(task.project.folder, cwdOf(options)) };
}

/** Runs the harness and the project's own tests, to learn which cases must be made to pass and which are guards. */
export async function measureTask(
  task: HarnessTask,
  runner: HarnessRunner,
  { maxIterations = DEFAULT_MAX_ITERATIONS, onMessage }: ProjectOptions & { maxIterations?: number },
): Promise<CheckSelection> {
  const { file } = task.harness;
  await runner.ready();
  const cases = await runner.tryHarness(task);
  if (typeof cases === 'string') throw new UserError(`${file} cannot be used: ${cases}`);
  const checks = await runner.chooseChecks(task, cases, maxIterations);
  const guards = cases.passing.length + checks.guards.length;
  onMessage?.(`${file}: ${plural(cases.failing.length, 'case')} to make pass, and ${plural(guards, 'guard')}.`);
  return checks;
}

/** Plans `run ai-eval` as one ordinary test with feedback, which holds copies of the project and the harness. */
export async function planAiEval(
  options: PlanningOptions & ProjectOptions & { maxIterations?: number },
): Promise<{ plan: Plan; configFolder: string }> {
  const { task, record, configFolder } = currentTask(options);
  await using runner = new HarnessRunner(configFolder, options);
  const checks = await measureTask(task, runner, options);
  const folder = runner.newFolder();
  const fixtures = writeTestFolder(folder, task, checks);
  const models = options.models ?? (record.model && !options.targets ? [record.model] : []);
  const plan = await planFrom([folder], { ...options, models }, configFolder);
  return { plan: { ...plan, origin: { project: { folder: task.project.folder, fixtures } } }, configFolder };
}
