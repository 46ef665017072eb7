import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type FileSet, parseInput, shellQuote } from '@evalfarm/shared';
import { type DeclaredCheck, imageName, writeFiles } from '@evalfarm/suites';
import { stringify } from 'yaml';
import type { Harness } from './harness.ts';
import { isManifest } from './languages.ts';
import type { Project } from './project.ts';

/** Where the project's dependencies come from. */
export interface Environment {
  image?: string;
  install?: string;
}

export interface HarnessTask {
  project: Project;
  harness: Harness;
  environment: Environment;
}

/**
 * The checks of a generated test. A `probe` runs all the harness's or the project's cases, to see which pass today. The
 * real test then checks the cases that the probes found.
 */
export type CheckSelection =
  | { probe: typeof HARNESS_CHECK | typeof PROJECT_CHECK }
  | { failing: string[]; passing: string[]; guards: string[]; maxIterations: number; slowestMs: number };

/** The names of the checks. */
export const HARNESS_CHECK = 'harness';
export const PROJECT_CHECK = 'project';
const HARNESS_GUARD_CHECK = 'harness guard';

const HARNESS_TIMEOUT_S = 120;
const PROBE_TIMEOUTS = { [HARNESS_CHECK]: `${HARNESS_TIMEOUT_S}s`, [PROJECT_CHECK]: '10m' };
const DEPENDENCIES = '/opt/project';

/** The dependencies go outside the workspace, so that no agent can pass by a change to them, which no patch would hold. */
function writeEnvironment(folder: string, files: FileSet, { image, install }: Environment): object {
  parseInput(imageName.optional(), image, '--image');
  if (!install) return { image };
  const base = image ? `FROM ${image}` : 'ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX';
  writeFiles(join(folder, 'image'), [
    ...[...files].filter(([path, entry]) => isManifest(path) && 'bytes' in entry),
    ['Dockerfile', { bytes: Buffer.from(`${base}\nCOPY . ${DEPENDENCIES}\n`) }],
  ]);
  // Node looks for packages in each folder above the workspace.
  const link = `[ ! -d ${DEPENDENCIES}/node_modules ] || ln -s ${DEPENDENCIES}/node_modules /node_modules`;
  return {
    image: { dockerfile: 'image/Dockerfile' },
    install: `cd ${DEPENDENCIES}\nsh -ec ${shellQuote(install)}\n${link}\n`,
  };
}

function promptOf({ description, file, language }: Harness): string {
  return `${description}

The project is in /workspace. The tests in ${file} say when this is done, and you can run them with:
${language.command(file)}

Change the project's code, for the general case and no further than needed. The tests that pass today must still pass.
Changes to the tests or to their set-up are thrown away.
`;
}

/** The first words of a text, as a name. */
export function slugOf(description: string): string {
  const words = description.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  return [...words.slice(0, 8).join('-')].slice(0, 60).join('');
}

/** Rounded up to a multiple of HARNESS_TIMEOUT_S, so that two runs get the same limits. */
export function checkTimeoutFor(slowestMs: number): string {
  return `${Math.max(1, Math.ceil((3 * slowestMs) / 1000 / HARNESS_TIMEOUT_S)) * HARNESS_TIMEOUT_S}s`;
}

export function testYaml(test: object): string {
  return stringify(test, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** Writes the task as an ordinary test folder. Returns the paths that are restored for grading. */
export function writeTestFolder(
  folder: string,
  { project, harness, environment }: HarnessTask,
  selection: CheckSelection,
): string[] {
  const { file, code, language } = harness;
  const own = language.projectTests(project.files);
  const runs = { [language.runner]: file };
  let checks: Record<string, Partial<DeclaredCheck> | false>;
  let settings: object;
  if ('probe' in selection) {
    checks = { [selection.probe]: selection.probe === HARNESS_CHECK ? runs : { ...own?.check } };
    settings = { limits: { checkTimeout: PROBE_TIMEOUTS[selection.probe] } };
  } else {
    const { failing, passing, guards, maxIterations, slowestMs } = selection;
    checks = {
      [HARNESS_CHECK]: { ...runs, cases: failing },
      [HARNESS_GUARD_CHECK]: passing.length > 0 && { weight: 0, ...runs, cases: passing },
      [PROJECT_CHECK]: guards.length > 0 && {
        weight: 0,
        ...own?.check,
        cases: own?.check.succeeds ? undefined : guards,
      },
    };
    settings = { feedback: { maxIterations }, limits: { checkTimeout: checkTimeoutFor(slowestMs) } };
  }

  const fixtures = own?.fixtures ?? [];
  writeFiles(join(folder, 'files'), [...project.files, [file, { bytes: Buffer.from(code) }]]);
  writeFiles(join(folder, 'hidden'), own?.hidden ?? []);
  const test = {
    name: slugOf(harness.description) || 'ai-eval',
    prompt: promptOf(harness),
    ...writeEnvironment(folder, project.files, environment),
    ...settings,
    fixtures: fixtures.length > 0 ? fixtures : undefined,
    checks: Object.fromEntries(Object.entries(checks).filter(([, check]) => check)),
  };
  writeFileSync(join(folder, 'eval.yaml'), testYaml(test));
  return fixtures;
}
