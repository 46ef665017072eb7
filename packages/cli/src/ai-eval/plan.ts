import type { Plan } from '@evalfarm/scheduler';
import { type HarnessRecord, type Purpose, readHarness, type Task, writeTestFolder } from '@evalfarm/scheduler/ai-eval';
import { plural, UserError } from '@evalfarm/shared';
import { configFolderOf, type PlanningOptions, planFrom } from '../planning.ts';
import { tell } from '../view/text.ts';
import { DEFAULT_ITERATIONS, environmentOf, openProject, type ProjectOptions } from './task.ts';
import { Workbench } from './workbench.ts';

interface Measured extends AsyncDisposable {
  task: Task;
  record: HarnessRecord;
  purpose: Purpose;
  bench: Workbench;
}

/** The project and its harness as they are now, since either may have changed after the harness was written. */
export async function measuredTask(options: ProjectOptions, maxIterations: number): Promise<Measured> {
  const { record, harness } = readHarness(options.cwd ?? '.');
  if (!record || !harness)
    throw new UserError(
      `There is no harness in ${options.cwd ?? 'this folder'}. Write one first: evalfarm generate-eval "<the requirement>"`,
    );
  const task = { project: openProject(options), harness, environment: environmentOf(options, record) };
  const bench = new Workbench(configFolderOf(task.project.folder));
  try {
    await bench.ready();
    const baseline = await bench.tryHarness(task);
    if (typeof baseline === 'string') throw new UserError(`${harness.file} cannot be used: ${baseline}`);
    const purpose = await bench.purposeOf(task, baseline, maxIterations);
    const guards = baseline.passing.length + purpose.guards.length;
    tell(`${harness.file}: ${plural(baseline.failing.length, 'case')} to make pass, and ${plural(guards, 'guard')}.`);
    return { task, record, purpose, bench, [Symbol.asyncDispose]: () => bench[Symbol.asyncDispose]() };
  } catch (error) {
    await bench[Symbol.asyncDispose]();
    throw error;
  }
}

/** The plan of an ordinary feedback test, with the project and the harness frozen into it. */
export async function planAiEval(
  options: PlanningOptions & ProjectOptions & { maxIter?: number },
): Promise<{ plan: Plan; configFolder: string }> {
  await using measured = await measuredTask(options, options.maxIter ?? DEFAULT_ITERATIONS);
  const { task, record, purpose, bench } = measured;
  const [folder, configFolder] = [bench.newFolder(), configFolderOf(task.project.folder)];
  const fixtures = writeTestFolder(folder, task, purpose);
  const model = options.model ?? (record.model ? [record.model] : []);
  const plan = await planFrom([folder], { ...options, model }, configFolder);
  return { plan: { ...plan, origin: { project: { folder: task.project.folder, fixtures } } }, configFolder };
}
