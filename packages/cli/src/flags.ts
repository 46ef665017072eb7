// The flags that several commands share.

import { DEFAULT_CONFIDENCE, DEFAULT_PATIENCE } from '@evalfarm/api/defaults';
import { type Command, Option } from 'commander';
import {
  appendLabel,
  appendValue,
  appendVariable,
  parseConfidence,
  parsePositiveInteger,
  parsePrefix,
  parseScore,
  parseSeed,
  parseUsd,
  parseWidth,
} from './flag-parsers.ts';

export function withTestFilters(command: Command): Command {
  return command
    .option('--test <glob>', 'only the tests with a matching name or suite/name (repeatable)', appendValue)
    .option('--tag <tag>', 'only the tests with this tag (repeatable)', appendValue);
}

export function withTestSelection(command: Command): Command {
  return withTestFilters(command)
    .option('--first <n>', 'only this many of those tests, from the start', parsePositiveInteger)
    .option('--sample <n>', 'only this many of those tests, chosen by --seed', parsePositiveInteger)
    .option('--seed <n>', 'the same seed makes the same choices (default: 0)', parseSeed);
}

/** Adds --file. Only a flag that was given overrides the file, so the defaults of the others are dropped. */
export function withSweepFile(command: Command): Command {
  return command
    .option('-f, --file <path>', 'a sweep file, whose fields the other flags override')
    .hook('preAction', (command) => {
      if (command.opts().file === undefined) {
        if (command.args.length === 0) command.error('error: name a suite, or a sweep file with -f');
        return;
      }
      for (const name of Object.keys(command.opts()))
        if (command.getOptionValueSource(name) === 'default') command.setOptionValue(name, undefined);
    });
}

export function withTestOptions(command: Command): Command {
  return withTestSelection(command)
    .option(...ALLOW_NETWORK)
    .option('--keep-processes', 'when grading in place, leave running what the agent started');
}

export function withStoppingOptions(command: Command): Command {
  return command
    .option('--race', 'drop each target as soon as it is beaten, until the best is left')
    .option('--best <k>', 'how many winners the race looks for (default: 1)', parsePositiveInteger)
    .option(
      '--confidence <p>',
      `how sure it must be that a target is beaten (default: ${DEFAULT_CONFIDENCE})`,
      parseConfidence,
    )
    .option('--stop-at-width <x>', 'stop each target once its 95% interval is no wider than this', parseWidth)
    .option('--adaptive-repeats', 'repeat a test more than three times only if those three disagree')
    .option('--no-race', 'run every trial, whichever of these the sweep file has');
}

function redisOption(description: string): Option {
  return new Option('--redis <url>', description).env('EVALFARM_REDIS');
}

export function withServerOption(command: Command): Command {
  return command.addOption(new Option('--server <url>', 'a scheduler, in place of the store').env('EVALFARM_SERVER'));
}

/** For `import` and `gc`, which work on this machine even where EVALFARM_SERVER is set, as on a worker's. */
export const SERVER_BY_FLAG = [
  '--server <url>',
  "a scheduler's store, in place of this machine (EVALFARM_SERVER is not read)",
] as const;

export function withRunFilters(command: Command): Command {
  return command
    .option('--name <name>', 'only the runs with this name')
    .option('--label <key[=value]>', 'only the runs with this label (repeatable)', appendLabel);
}

export function withTrialFilters(command: Command): Command {
  return withTestFilters(withServerOption(command))
    .option('--suite <name>', 'only the tests of this suite (repeatable)', appendValue)
    .option('--target <agent+model>', 'only this target (repeatable)', appendValue)
    .option('-a, --agent <name>', 'only the targets with this agent (repeatable)', appendValue)
    .option('-m, --model <provider/name>', 'only the targets with this model (repeatable)', appendValue)
    .option('--outcome <outcome>', 'only the trials that are passed, failed, error, flagged, pending or cancelled')
    .option('--check <name>', 'only the trials in which this check failed');
}

const PREFIX = ['--prefix <name>', "of the farm's keys in Redis (default: evalfarm)", parsePrefix] as const;

/**
 * Adds --server, --redis and --prefix. A flag wins over the environment variables. If both variables are set,
 * EVALFARM_SERVER wins, so that a worker's machine, which has EVALFARM_REDIS, can also submit runs.
 */
export function withFarmOptions(command: Command): Command {
  return withServerOption(command)
    .addOption(redisOption("a fleet's Redis, in place of a private one and a worker here"))
    .option(...PREFIX)
    .hook('preAction', (command) => {
      const isFlag = (name: string): boolean => command.getOptionValueSource(name) === 'cli';
      if (isFlag('redis') && (isFlag('server') || !command.opts().redis))
        command.error('error: give a URL to either --redis or --server');
      if (isFlag('redis')) command.setOptionValue('server', undefined);
      if (command.opts().server) command.setOptionValue('redis', undefined);
      const { server, redis, concurrency, imageCache } = command.opts();
      if (concurrency && (server || redis))
        command.error('error: --concurrency is for a run on this machine; in a fleet, each worker has its --slots');
      if (imageCache && (server || redis))
        command.error('error: --image-cache is for a run on this machine; in a fleet, each worker has its own');
    });
}

export function withGateOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--min-score <x>', 'exit with 1 if a target scores less')
        .argParser(parseScore)
        .conflicts(['detach', 'trend']),
    )
    .addOption(
      new Option('--baseline <run|file>', 'exit with 1 if a target has dropped beyond noise since').conflicts([
        'detach',
        'trend',
      ]),
    );
}

export function notifyOption(what: string): Option {
  return new Option('--notify <url>', `post ${what} to this webhook, such as Slack's`).env('EVALFARM_NOTIFY');
}

export function withNotifyOptions(command: Command): Command {
  return command
    .addOption(notifyOption("the run's end, a pause, a spent budget or a failed gate"))
    .option('--no-notify', 'post nothing, though EVALFARM_NOTIFY or a sweep file names a webhook');
}

export function withRequiredRedis(command: Command): Command {
  return command.addOption(redisOption("the farm's Redis; rediss:// for TLS").makeOptionMandatory()).option(...PREFIX);
}

/** `decides` names the command's other flags that --undo rules out. */
export function withDecisionOptions(command: Command, undo: string, decides: string[] = []): Command {
  return withServerOption(command)
    .option('--reason <text>', 'why')
    .option('--by <name>', 'who decides (default: you)')
    .addOption(new Option('--undo', undo).conflicts(['reason', 'by', ...decides]));
}

export const LISTEN = ['--listen <host:port>', 'beyond loopback it needs EVALFARM_TOKEN'] as const;

export function applyOption(): Option {
  return new Option('--apply', "write ai-eval's best patch into the project, if it passes").conflicts('detach');
}

export const PROJECT = ['--cwd <folder>', "ai-eval's project (default: the working folder)"] as const;
export const IMAGE = ['--image <name>', "a Docker image that has the project's dependencies"] as const;
export const INSTALL = [
  '--install <command>',
  'installs them, such as "npm ci" or "pip install -r requirements.txt"',
] as const;
export const JUDGE = [
  '--judge <provider/name>',
  "the model that judges the tests' rubrics, and that Harbor verifiers call",
] as const;
export const ENV = [
  '--env <name[=value]>',
  'a variable that Harbor tasks ask for; a run stores its value as plain text (repeatable)',
  appendVariable,
] as const;
export const ALLOW_NETWORK = ['--allow-network', 'let the tests that ask for it reach any public host'] as const;
export const TRUST = ['--trust', 'for a run from a bundle: let its checks and agents run, which are code'] as const;
export const ATTEMPT = ['--attempt <n>', 'an earlier attempt, from 1', parsePositiveInteger] as const;
export const DETACH = ['--detach', 'with --server: leave once it has the run'] as const;
export const BUDGET = [
  '--budget <usd>',
  'start no model call once the run has spent this much in all',
  parseUsd,
] as const;
export const PATIENCE = [
  '--patience <duration>',
  'how long to wait for a paused model when nothing else is left',
  DEFAULT_PATIENCE,
] as const;
export const IMAGE_CACHE = [
  '--image-cache <size>',
  'disk for the images that evalfarm pulls and builds (default: 30g)',
] as const;
export const CONCURRENCY = [
  '--concurrency <n>',
  "trials at once (default: from the engine's cores and memory)",
  parsePositiveInteger,
] as const;
