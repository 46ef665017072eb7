// The command in a shell's container that grades the workspace as it stands. Check functions run outside containers,
// so the command only asks for them, over a port of the relay.
import {
  type CheckResult,
  escapeControls,
  messageOf,
  packFiles,
  parseTrace,
  plural,
  type StepSpec,
} from '@evalfarm/shared';
import { collectArtifacts } from '../artifacts/collect.ts';
import { grade } from '../grading/grade.ts';
import { runtimeCommand } from '../guest/layout.ts';
import { Spool } from '../snapshots/spool.ts';
import { takeSnapshot } from '../snapshots/take.ts';
import { bytesIfAny } from '../trial/blobs.ts';
import client from './check-client.cjs?raw';
import type { Rebuilt } from './rebuild.ts';
import type { ShellSubject } from './subject.ts';

export const CHECK_COMMAND = 'evalfarm-check';
export const CHECK_FOLDER = '/opt/evalfarm-shell';

export async function installCheckCommand(rebuilt: Rebuilt, subject: ShellSubject): Promise<void> {
  const { sandbox } = rebuilt.environment;
  let isBusy = false;
  const reply = async (): Promise<string> => {
    if (isBusy) return '2error: the checks are running already\n';
    isBusy = true;
    try {
      return await runChecks(rebuilt, subject);
    } catch (error) {
      return `2error: ${escapeControls(messageOf(error))}\n`;
    } finally {
      isBusy = false;
      rebuilt.environment.proxy?.allow(rebuilt.hosts);
    }
  };
  const port = await sandbox.listen((connection) => void reply().then((text) => connection.resume().end(text)));
  const node = runtimeCommand('node', `${CHECK_FOLDER}/client.cjs`, String(port)).join(' ');
  const script = `#!/bin/sh\nunset NODE_OPTIONS LD_PRELOAD; exec ${node}\n`;
  const files = new Map([
    ['client.cjs', { bytes: Buffer.from(client) }],
    [CHECK_COMMAND, { bytes: Buffer.from(script), executable: true }],
  ]);
  await sandbox.put(await packFiles(files), { folder: CHECK_FOLDER });
}

/** Returns the reply that check-client.cjs expects. */
async function runChecks({ attempt: given, environment }: Rebuilt, subject: ShellSubject): Promise<string> {
  const { stepIndex, work, whyNoChecks } = subject;
  const { test, blobs } = given;
  const { sandbox } = environment;
  const step = test.steps[stepIndex] as StepSpec;
  if (whyNoChecks) throw new Error(whyNoChecks);
  if (step.judge) throw new Error('the verifier calls a model, and a shell has no judge');
  const byCode = step.checks.filter(({ rubric }) => !rubric);
  if (byCode.length === 0) throw new Error('a model judges every check, and a shell has no judge');
  const attempt = { ...given, test: { ...test, steps: test.steps.with(stepIndex, { ...step, checks: byCode }) } };

  const { acts, turns } = parseTrace(await bytesIfAny(blobs, work?.trace));
  const silent = { step: stepIndex + 1, prompt: '', answer: '', agent: { stdout: '', stderr: '', exitCode: 0 } };
  const agentRun = { ...(acts.findLast((act) => act.step === stepIndex + 1) ?? silent), run: undefined };
  // Grading in place ends by stopping the container's processes, and the shell is one of them.
  await sandbox.keepRunningProcesses();
  let archive = Spool.of(Buffer.alloc(0));
  if (step.verifier) archive = (await collectArtifacts(attempt, environment, stepIndex, false)) as Spool;
  else if (test.grading === 'fresh') archive = await takeSnapshot(attempt, sandbox, stepIndex);
  const checks = await grade(attempt, {
    stepIndex,
    archive,
    agentRun,
    turns: turns.filter((turn) => turn.step <= stepIndex + 1),
    agentEnvironment: environment,
  });

  const passed = checks.filter(({ score }) => score === 1).length;
  const unjudged = step.checks.flatMap(({ name, rubric }) => (rubric ? `- ${name}: needs a judge` : []));
  const lines = [...checks.map(describe), ...unjudged, `${passed} of ${plural(checks.length, 'check')} passed`];
  return `${passed === checks.length ? 0 : 1}${escapeControls(lines.join('\n'))}\n`;
}

function describe({ name, score, reason }: CheckResult): string {
  if (score === 1) return `✓ ${name}`;
  const partly = score > 0 ? ` (${score.toFixed(2)})` : '';
  return `✗ ${name}${partly}${reason ? `: ${reason.trim().replaceAll('\n', '\n    ')}` : ''}`;
}
