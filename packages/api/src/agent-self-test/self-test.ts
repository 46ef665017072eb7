import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { startMockProvider } from '@evalfarm/models/mock';
import { type TrialDetail, trialDetail } from '@evalfarm/results';
import { planRun } from '@evalfarm/scheduler';
import {
  BlobSet,
  CONFIG_FILE,
  clip,
  loadConfig,
  type ProtocolName,
  productPath,
  protocolSchema,
  trialId,
  withoutVersion,
} from '@evalfarm/shared';
import { loadSuites } from '@evalfarm/suites';
import type { DoctorCheck, DoctorOptions } from '../doctor.ts';
import { cwdOf } from '../options.ts';
import { InProcessRunner } from '../runners/in-process-runner.ts';
import { resolveAgent } from '../targets/agents.ts';
import { resolveTargets } from '../targets/targets.ts';
import { type SentReplies, selfTestScript } from './mock-script.ts';

/**
 * For `doctor --agent`: runs each agent on a shell test, a two-step test and an MCP test, against the mock provider.
 * An agent that has a form for each protocol is tested in each.
 */
export async function selfTestAgents(options: DoctorOptions): Promise<DoctorCheck[]> {
  const checks: DoctorCheck[] = [];
  for (const agent of options.agents ?? []) {
    if (options.signal?.aborted) break;
    const { forms } = await resolveAgent(agent, loadConfig(cwdOf(options)), new BlobSet());
    for (const protocol of forms.size > 0 ? forms.keys() : [undefined])
      if (!options.signal?.aborted) checks.push(...(await selfTest(agent, protocol, options)));
  }
  return checks;
}

/** With `protocol`, the mock provider speaks no other, so an agent that ignores its form fails. */
async function selfTest(
  agent: string,
  protocol: ProtocolName | undefined,
  options: DoctorOptions,
): Promise<DoctorCheck[]> {
  const folder = mkdtempSync(join(tmpdir(), 'evalfarm-self-test-'));
  const sent = new Map<string, SentReplies>();
  // An agent's newest version may send fields that are newer than the mock's schemas.
  const mock = await startMockProvider(selfTestScript(sent), { acceptsUnknown: true });
  try {
    const providers = { mock: { baseUrl: mock.baseUrl, protocols: protocol ? [protocol] : protocolSchema.options } };
    writeFileSync(join(folder, CONFIG_FILE), JSON.stringify({ providers }));
    const { trials, instructions } = await runSelfTest(agent, folder, options);
    const checks = trials.map((trial) => checkTrial(trial, sent.get(trial.test), instructions));
    return protocol ? checks.map((check) => ({ ...check, name: `${check.name}, over ${protocol}` })) : checks;
  } finally {
    await mock.close();
    rmSync(folder, { recursive: true });
  }
}

async function runSelfTest(
  agent: string,
  folder: string,
  options: DoctorOptions,
): Promise<{ trials: TrialDetail[]; instructions?: string }> {
  const { image, modelName = 'scripted' } = options;
  const { tests, blobs } = await loadSuites([productPath('packages/api/self-test')], folder);
  const config = { ...loadConfig(cwdOf(options)), providers: loadConfig(folder).providers };
  const { targets } = await resolveTargets({ agents: [agent], models: [`mock/${modelName}`] }, config, {}, blobs);
  const inImage = tests.map((test) => ({ ...test, spec: { ...test.spec, image } }));
  const plan = planRun({ tests: inImage, blobs }, targets, {
    repeats: 1,
    limits: { maxTurns: 10, timeoutMs: 300_000 },
  });
  await using runner = new InProcessRunner({ ...options, store: join(folder, 'store') });
  const run = await runner.submit(plan, {}, folder);
  await runner.wait(run);
  const trials = plan.tests.map((_, index) => trialDetail(runner.store, trialId(run.id, index + 1)).detail);
  const [instructions] = targets.map(({ spec }) => ('instructions' in spec ? spec.instructions : undefined));
  return { trials, instructions };
}

/** Some agents trim their instructions, or drop blank lines. */
function wordsOf(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}

/**
 * A trial is good if it passed, its prompts and the agent's instructions reached the model unchanged, and its trace
 * matches what the mock sent.
 */
function checkTrial(trial: TrialDetail, sent: SentReplies | undefined, instructions?: string): DoctorCheck {
  const { agent, agentVersion, test, error, checks, ended, notes, usage, trace, acts } = trial;
  const failed = checks.find(({ score }) => score < 1);
  const recorded: SentReplies = {
    turns: trace.map(({ toolCalls, text }) => ({ toolCalls: toolCalls.map(({ name }) => name), text })),
    inputTokens: usage?.inputTokens ?? 0,
    outputTokens: usage?.outputTokens ?? 0,
  };
  const inputs = trace.flatMap(({ input }) => input).map(({ text }) => text);
  const garbled = acts.find(({ prompt }) => !inputs.some((text) => text.includes(prompt)));
  const problem =
    error?.message ??
    (ended !== 'end_turn' &&
      `it ended with ${ended}: ${notes.join('; ')}\n${clip(acts.at(-1)?.agent.stderr ?? '', 1000)}`);
  const detail =
    problem ||
    (failed && `"${failed.name}" failed: ${failed.reason}`) ||
    (garbled && `the model did not get the prompt ${JSON.stringify(garbled.prompt)} as it was written`) ||
    (instructions &&
      !inputs.some((text) => wordsOf(text).includes(wordsOf(instructions))) &&
      'the model did not get the instructions as they were written') ||
    (!isDeepStrictEqual(recorded, sent) &&
      `the trace has ${JSON.stringify(recorded)}, but the mock provider sent ${JSON.stringify(sent)}`);
  const name = `${withoutVersion(agent)}${agentVersion ? ` ${agentVersion}` : ''}: ${test}`;
  const summary = `${trace.length} turns and ${recorded.inputTokens} + ${recorded.outputTokens} tokens, as the mock provider sent them`;
  return { name, ok: !detail, detail: detail || summary };
}
