import {
  defaultModel,
  type HarnessCases,
  type HarnessRecord,
  HarnessWriter,
  readHarness,
  saveHarness,
  writeTestFolder,
} from '@evalfarm/ai-eval';
import { loadConfig, UserError } from '@evalfarm/shared';
import { DEFAULT_MAX_ITERATIONS } from '../defaults.ts';
import { cwdOf, pathIn } from '../options.ts';
import { configFolderOf } from '../planning.ts';
import { HarnessRunner } from './harness-runner.ts';
import { assertNewOrEmpty } from './new-folder.ts';
import { currentTask, measureTask } from './plan.ts';
import { environmentOf, openProject, type ProjectOptions } from './project.ts';

export interface GenerateEvalOptions extends ProjectOptions {
  /** The model that writes the harness. Default: the one that wrote the last harness, or else one whose key is set. */
  model?: string;
  /** A new or empty folder in which to also save the harness as a test for a suite. */
  save?: string;
}

interface WriterStats {
  calls: number;
  costUsd: number | null;
  /** For each reply of the model that was rejected, the reason. */
  rejected: string[];
}

export type GeneratedEval =
  | (WriterStats & { ok: false; description: string; model: string })
  /** `kept` lists the backups that were made of an earlier harness, because the user had edited it. */
  | (WriterStats & HarnessRecord & HarnessCases & { ok: true; harness: string; kept: string[]; saved: string | null });

const MAX_DESCRIPTION_CHARS = 20_000;

export async function generateEval(requirement: string, options: GenerateEvalOptions): Promise<GeneratedEval> {
  const { save, onMessage = () => {}, signal } = options;
  if (save !== undefined) assertNewOrEmpty('--save', save, options);
  const description = requirement.trim();
  if (!description || description.length > MAX_DESCRIPTION_CHARS) {
    throw new UserError(
      `Give the requirement in 1 to ${MAX_DESCRIPTION_CHARS} characters, as in: evalfarm generate-eval "make bubble_sort handle empty lists"`,
    );
  }
  const project = openProject(options);
  const { record: before, harness: earlier } = readHarness(project.folder);
  const environment = environmentOf(options, before);
  const config = loadConfig(configFolderOf(project.folder, cwdOf(options)));
  const model = options.model ?? before?.model ?? defaultModel(config, process.env);
  const writer = new HarnessWriter(model, config, process.env);

  await using runner = new HarnessRunner(config.folder, options);
  const written = await writer.write(
    { description, project, environment, earlier },
    { farm: await runner.ready(), tryHarness: (task) => runner.tryHarness(task), onMessage, signal },
  );
  const stats = {
    calls: writer.calls,
    costUsd: writer.costUsd,
    rejected: writer.rejected.map(({ reason }) => reason),
  };
  if (!written) return { ok: false, description, model, ...stats };

  const { task, cases } = written;
  const { record, kept } = saveHarness(project.folder, task.harness, { model, ...environment });
  for (const file of kept) onMessage(`The harness that you edited is kept as ${file}.`);
  if (save)
    writeTestFolder(pathIn(options, save), task, await runner.chooseChecks(task, cases, DEFAULT_MAX_ITERATIONS));
  return { ok: true, ...record, harness: task.harness.code, ...cases, ...stats, kept, saved: save ?? null };
}

export async function saveEval(folder: string, options: ProjectOptions): Promise<{ ok: true; saved: string }> {
  assertNewOrEmpty('--save', folder, options);
  const { task, configFolder } = currentTask(options);
  await using runner = new HarnessRunner(configFolder, options);
  writeTestFolder(pathIn(options, folder), task, await measureTask(task, runner, options));
  return { ok: true, saved: folder };
}
