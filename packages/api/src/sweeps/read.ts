import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import {
  labelsSchema,
  parseInput,
  parseLabel,
  parseYaml,
  readText,
  UserError,
  webhookUrlSchema,
} from '@evalfarm/shared';
import { checkOptions, checkText } from '../check-options.ts';
import { cwdOf, pathIn } from '../options.ts';
import type { RunOptions } from '../run.ts';
import { pairsOf, type TargetChoice } from '../targets/targets.ts';
import { FROM_VARIABLE, NOT_IN_A_FILE, type Sweep, sweepSchema } from './fields.ts';
import { movePaths } from './paths.ts';

/** A sweep file, and the options that override its fields. */
export interface SweepFileOptions extends Partial<RunOptions> {
  file: string;
}

/** A value of one of these stays as it is written, even if it looks like a number. */
const TEXT_FIELDS = ['name', 'labels', 'suites', 'tests', 'tags', 'targets', 'env', 'baseline', 'prefix'];
const AGENT_TEXT_FIELDS = ['-', 'extends', 'instructions', 'version', 'files'];

/** An option of one of these groups overrides all of the file's fields in that group. */
const ALTERNATIVES = [
  ['first', 'sample'],
  ['server', 'redis'],
  ['race', 'stopAtWidth', 'adaptiveRepeats'],
] as const;

/** Returns the options that `run` acts on: the fields of `file`, overridden by the other options. */
export function readSweep({ file, ...others }: SweepFileOptions): RunOptions {
  checkText('readSweep', { file });
  if (file === '') throw new UserError('--file: expected the path of a sweep file.');
  checkOptions('run', others);
  const path = pathIn(others, file);
  const sweep = movePaths(parseSweepFile(path), dirname(resolve(path)), cwdOf(others));
  const given: Partial<RunOptions> = Object.fromEntries(Object.entries(others).filter(isGiven));
  // The settings of the file's race go with it.
  const isRaceOff = given.race === false || given.stopAtWidth || given.adaptiveRepeats;
  if (isRaceOff) for (const name of ['best', 'confidence'] as const) delete sweep[name];
  for (const group of ALTERNATIVES) {
    const written = group.filter((name) => sweep[name]);
    if (written.length > 1) throw new UserError(`${path}: give only one of ${written.join(' and ')}.`);
    if (group.some((name) => name in given)) for (const name of group) delete sweep[name];
  }
  const { $schema: _, agents, models, targets, env, labels, ...fields } = sweep;
  const variants = Array.isArray(agents) ? undefined : agents;
  if (targets && (models || Array.isArray(agents)))
    throw new UserError(`${path}: "targets" names the exact pairs, so it goes with no list of "agents" or "models".`);
  const suites = given.suites ?? fields.suites;
  if (!suites) throw new UserError(`${path}: suites: is required, unless the command names them.`);
  const options = {
    ...fields,
    ...given,
    ...chooseTargets({ targets, models, agents: Array.isArray(agents) ? agents : Object.keys(agents ?? {}) }, given),
    suites,
    notify: given.notify ?? webhookUrlIn(sweep.notify, path),
    labels: { ...labelsOf(labels, path), ...given.labels },
    variants: { ...variants, ...given.variants },
    env: { ...variablesOf(env, given.env, path), ...given.env },
  };
  return withoutUnusable(options, given, path);
}

/** The command line gives an empty list for arguments that were left out, and '' for a variable that is empty. */
function isGiven([name, value]: [string, unknown]): boolean {
  if (name === 'server' || name === 'redis') return Boolean(value);
  if (name === 'notify' && value === '') return false;
  return value !== undefined && !(Array.isArray(value) && value.length === 0);
}

function parseSweepFile(path: string): Sweep {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`There is no sweep file ${path}.`);
  if (stats.isDirectory()) throw new UserError(`${path} is a folder. Name a sweep file.`);
  const written = parseYaml(readText(path), path, isText) ?? {};
  const refused = Object.keys(written).find((name) => Object.hasOwn(NOT_IN_A_FILE, name));
  if (refused) throw new UserError(`${path}: ${refused}: ${NOT_IN_A_FILE[refused]}.`);
  parseInput(sweepSchema, written, path);
  return written;
}

function isText([field = '', ...keys]: string[]): boolean {
  if (field !== 'agents') return TEXT_FIELDS.includes(field);
  return AGENT_TEXT_FIELDS.includes(keys.slice(0, 2).at(-1) ?? '') || keys[1] === 'env';
}

/** `agents` or `models` replaces that side of the file's targets, and is paired with all of the other side. */
function chooseTargets(written: TargetChoice, { agents, models, targets }: TargetChoice): TargetChoice {
  if (targets) return { agents, models, targets };
  if (!written.targets) return { agents: agents ?? written.agents, models: models ?? written.models };
  if (!agents && !models) return { targets: written.targets };
  const pairs = pairsOf(written.targets);
  return {
    agents: agents ?? pairs.map(({ agent }) => agent),
    models: models ?? pairs.flatMap(({ model }) => model ?? []),
  };
}

function labelsOf(labels: Sweep['labels'], path: string): Record<string, string> | undefined {
  if (!Array.isArray(labels)) return labels;
  return parseInput(labelsSchema, Object.fromEntries(labels.map(parseLabel)), `${path}: labels`);
}

function variablesOf(env: Sweep['env'], given: Record<string, string> = {}, path: string): Record<string, string> {
  if (!Array.isArray(env)) return env ?? {};
  return Object.fromEntries(
    env.map((entry) => {
      const [name = '', value = given[name] ?? process.env[name]] = entry.split(/=(.*)/s);
      if (typeof value === 'string') return [name, value];
      throw new UserError(`${path}: env: ${name} is not set. Export it, or add --env ${name}=VALUE.`);
    }),
  );
}

function webhookUrlIn(notify: string | undefined, path: string): string | undefined {
  const name = FROM_VARIABLE.exec(notify ?? '')?.[1];
  if (name === undefined) return notify;
  const url = process.env[name];
  if (!url) throw new UserError(`${path}: notify: ${name} is not set. Export it, or add --no-notify.`);
  return parseInput(webhookUrlSchema, url, `${path}: notify: ${name}`);
}

/** One file should serve a run on this machine and one in a fleet, so what a flag rules out is dropped. */
function withoutUnusable(options: RunOptions, given: Partial<RunOptions>, path: string): RunOptions {
  const { server, redis, detach, minScore, baseline, apply, onMessage } = options;
  if (!server && !redis) return options;
  if (!given.server && !given.redis && (given.concurrency || given.imageCache))
    throw new UserError(`--concurrency and --image-cache are for a run on this machine, and ${path} names a fleet.`);
  if (detach && (minScore !== undefined || baseline !== undefined || apply))
    onMessage?.(
      `With --detach, minScore, baseline and apply in ${path} have no effect. Give them to "resume" as flags.`,
    );
  return { ...options, concurrency: undefined, imageCache: undefined };
}
