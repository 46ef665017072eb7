// The GitHub Action's one step: runs the evals, and writes their report to the job summary and the pull request.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import type { GateResult } from '@evalfarm/api';
import { EXIT } from '@evalfarm/api/defaults';
import { markdownText, targetId } from '@evalfarm/api/format';
import { messageOf, productPath } from '@evalfarm/shared';
import { upsertComment } from './comment.ts';

const { env } = process;
const DEFAULT_TAG = 'smoke';
const KEPT_STDERR_CHARS = 20_000;
const MARKS = { pass: '✅', fail: '❌', unknown: '❓' };
const HEADLINES = new Map<number, string>([
  [EXIT.ok, '✅ The evals finished, and no gate failed.'],
  [EXIT.gateFailed, '❌ A gate failed.'],
  [EXIT.unscored, '❓ Some trials have no score, which hides the answer.'],
]);

/** An input may list several values, with spaces or lines between them. */
function inputValues(input: string): string[] {
  return (env[`INPUT_${input}`] ?? '').split(/\s+/).filter(Boolean);
}

interface Ending {
  status: number;
  stdout: string;
  /** The message that the command failed with. */
  error: string | undefined;
}

async function evalfarm(args: string[], { isQuiet = false } = {}): Promise<Ending> {
  const child = spawn(process.execPath, [productPath('bin/evalfarm'), ...args], {
    stdio: ['ignore', 'pipe', 'pipe'],
    // A suite can run any code, so it must not see the repository's token.
    env: { ...env, INPUT_GITHUB_TOKEN: undefined },
  });
  let [stdout, stderr] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text) => {
    stdout += text;
  });
  child.stderr.setEncoding('utf8').on('data', (text) => {
    if (!isQuiet) process.stderr.write(text);
    stderr = (stderr + text).slice(-KEPT_STDERR_CHARS);
  });
  const [status] = await once(child, 'close');
  const [, ...errors] = stderr.split(/^error: /m);
  return { status: status ?? EXIT.badInput, stdout, error: errors.at(-1)?.trim() };
}

/** The default tag must not refuse suites that do not use it. */
async function lacksDefaultTag(suites: string[]): Promise<boolean> {
  if (inputValues('TAGS').join() !== DEFAULT_TAG) return false;
  const { error } = await evalfarm(['list', `--tag=${DEFAULT_TAG}`, '--first=1', '--', ...suites], { isQuiet: true });
  return error?.startsWith(`Unknown tag "${DEFAULT_TAG}"`) ?? false;
}

function headline(status: number, gates: GateResult[]): string | undefined {
  if (status === EXIT.unscored && gates.some(({ verdict }) => verdict === 'unknown'))
    return '❓ A gate could not judge this run.';
  if (status === EXIT.ok && gates.some(({ warnings }) => warnings.length > 0))
    return '⚠️ No gate failed, but read the warnings.';
  return HEADLINES.get(status);
}

async function report({ status, stdout: json, error }: Ending, note: string): Promise<string> {
  if (!HEADLINES.has(status) || !json)
    return `❌ The evals could not be run. ${error ? markdownText(error, 1000) : "The job's log says why."}`;
  const { run, gates = [] }: { run: string; gates?: GateResult[] } = JSON.parse(json);
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, `run=${run}\n`);
  const lines = gates.flatMap((one) => [
    `- ${MARKS[one.verdict]} ${one.gate}: ${markdownText(`${targetId(one)}: ${one.message}`, 400)}`,
    ...one.warnings.map((warning) => `  - ⚠️ ${markdownText(warning, 400)}`),
  ]);
  const { stdout: tables } = await evalfarm(['export', run, '--format', 'markdown']);
  return [headline(status, gates), note, lines.join('\n'), tables].filter(Boolean).join('\n\n');
}

const FLAG_OF_INPUT = {
  MODELS: 'model',
  AGENTS: 'agent',
  TAGS: 'tag',
  REPEATS: 'repeats',
  BUDGET: 'budget',
  MIN_SCORE: 'min-score',
};
const suites = inputValues('SUITES');
const runsAll = await lacksDefaultTag(suites);
const flags = Object.entries(FLAG_OF_INPUT).flatMap(([input, flag]) =>
  input === 'TAGS' && runsAll ? [] : inputValues(input).map((value) => `--${flag}=${value}`),
);
if (env.INPUT_BASELINE) flags.push(`--baseline=${env.INPUT_BASELINE}`);
const ending = await evalfarm(['run', '--json', ...flags, '--', ...suites]);
const text = await report(ending, runsAll ? `No test has the tag ${DEFAULT_TAG}, so all the tests were run.` : '');
if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${text}\n`);

const pull = env.GITHUB_EVENT_PATH && JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, 'utf8')).pull_request?.number;
if (pull && env.INPUT_GITHUB_TOKEN) {
  const pullRequest = {
    repository: `${env.GITHUB_API_URL}/repos/${env.GITHUB_REPOSITORY}`,
    pull,
    token: env.INPUT_GITHUB_TOKEN,
  };
  // A pull request from a fork gets a token that cannot write. That must not fail the job.
  await upsertComment(pullRequest, env.INPUT_NAME || 'evals', text).catch((error) =>
    console.log(`::warning::The comment was not written: ${messageOf(error)}`),
  );
}
process.exitCode = ending.status;
