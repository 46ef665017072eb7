import { existsSync, readdirSync, statSync } from 'node:fs';
import { type Baseline, readHarness, saveHarness, type Task, writeTestFolder } from '@evalfarm/scheduler/ai-eval';
import { formatCost, inert, loadConfig, oneLine, plural, shellQuote, UserError } from '@evalfarm/shared';
import { measuredTask } from '../ai-eval/plan.ts';
import { DEFAULT_ITERATIONS, environmentOf, openProject, type ProjectOptions } from '../ai-eval/task.ts';
import { Workbench } from '../ai-eval/workbench.ts';
import { defaultModel, HarnessWriter } from '../ai-eval/writer.ts';
import { EXIT } from '../exit-codes.ts';
import type { CommonOptions } from '../options.ts';
import { configFolderOf } from '../planning.ts';
import { paint, printResult, tell } from '../view/text.ts';

interface Options extends CommonOptions, ProjectOptions {
  model?: string;
  save?: string;
}

const MAX_DESCRIPTION_CHARS = 20_000;

export default async function generateEval(given: string | undefined, options: Options): Promise<number> {
  const { save } = options;
  const description = given?.trim();
  if (
    save !== undefined &&
    (!save || (existsSync(save) && (!statSync(save).isDirectory() || readdirSync(save).length > 0)))
  )
    throw new UserError(`--save: "${save}" is taken. Name a folder that is new or empty.`);
  if (given === undefined && save) return saveExisting(save, options);
  if (!description || description.length > MAX_DESCRIPTION_CHARS) {
    throw new UserError(
      `Give the requirement in 1 to ${MAX_DESCRIPTION_CHARS} characters, as in: evalfarm generate-eval "make bubble_sort handle empty lists"`,
    );
  }

  const project = openProject(options);
  const { record: before, harness: earlier } = readHarness(project.folder);
  const environment = environmentOf(options, before);
  const config = loadConfig(configFolderOf(project.folder));
  const writer = new HarnessWriter(options.model ?? before?.model ?? defaultModel(config), config);
  await using bench = new Workbench(config.folder);
  await bench.ready();
  const written = await writer.write({ description, project, environment, earlier }, bench);
  const { model, calls, costUsd, rejected } = writer;
  const effort = { calls, costUsd, rejected: rejected.map(({ reason }) => reason) };
  if (!written) {
    const message = `No harness was written, after ${plural(calls, 'call')}. The last reply was rejected: ${effort.rejected.at(-1)}`;
    printResult(options, { ok: false, description, model, ...effort }, () => inert(message));
    return EXIT.gateFailed;
  }

  const { task, baseline } = written;
  const { record, kept } = saveHarness(project.folder, task.harness, { model, ...environment });
  for (const file of kept) tell(`The harness that you edited is kept as ${file}.`);
  if (save) writeTestFolder(save, task, await bench.purposeOf(task, baseline, DEFAULT_ITERATIONS));
  const result = { ok: true, ...record, harness: task.harness.code, ...baseline, ...effort, kept, saved: save ?? null };
  printResult(options, result, () =>
    render(task, baseline, `${plural(calls, 'call')}, cost ${formatCost(costUsd)}`, options),
  );
  return EXIT.ok;
}

async function saveExisting(folder: string, options: Options): Promise<number> {
  await using measured = await measuredTask(options, DEFAULT_ITERATIONS);
  writeTestFolder(folder, measured.task, measured.purpose);
  printResult(options, { ok: true, saved: folder }, () => savedLine(folder));
  return EXIT.ok;
}

function savedLine(folder: string): string {
  return inert(`Saved as a test, with a copy of the project: evalfarm run ${shellQuote(folder)} -m MODEL`);
}

function render({ harness }: Task, { failing, passing }: Baseline, effort: string, { cwd, save }: Options): string {
  const cases = [
    ...failing.map((name) => `  ${paint('red', '✗')} ${oneLine(name)}`),
    ...passing.map((name) => `  ${paint('green', '✓')} ${oneLine(name)}`),
  ];
  return [
    inert(harness.code.trimEnd()),
    [paint('bold', `Wrote ${harness.file} (${effort}). On today's code:`), ...cases].join('\n'),
    save && savedLine(save),
    `Read it, and edit it if need be. Then: evalfarm run ai-eval${cwd ? ` --cwd ${shellQuote(cwd)}` : ''}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
