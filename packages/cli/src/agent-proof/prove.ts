import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { loadSuites, planRun, resolveTargets, type TrialDetail, trialDetail } from '@evalfarm/scheduler';
import { CONFIG_FILE, clip, loadConfig, productPath, protocolSchema, trialId, unpinned } from '@evalfarm/shared';
import { startMockProvider } from '@evalfarm/worker/mock';
import { Sweep } from '../sweep.ts';
import { finishInTerminal } from '../terminal-sweep.ts';
import { proofScript, type Sent } from './script.ts';

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
}

export interface ProofOptions {
  agent?: string[];
  image?: string;
  /** Agents choose their tools by the model's name. */
  modelName?: string;
}

/** Has each agent do a test, a two-step test and an MCP test against the mock provider, on a farm of its own. */
export async function proveAgents(options: ProofOptions): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const agent of options.agent ?? []) {
    const folder = mkdtempSync(join(tmpdir(), 'evalfarm-proof-'));
    const sent = new Map<string, Sent>();
    const mock = await startMockProvider(proofScript(sent));
    try {
      const providers = { mock: { baseUrl: mock.baseUrl, protocols: protocolSchema.options } };
      writeFileSync(join(folder, CONFIG_FILE), JSON.stringify({ providers }));
      for (const trial of await sweepProof(agent, folder, options)) findings.push(judge(trial, sent.get(trial.test)));
    } finally {
      await mock.close();
      rmSync(folder, { recursive: true });
    }
  }
  return findings;
}

async function sweepProof(
  agent: string,
  folder: string,
  { image, modelName = 'scripted' }: ProofOptions,
): Promise<TrialDetail[]> {
  const { tests, blobs } = await loadSuites([productPath('packages/cli/proof')], folder);
  const config = { ...loadConfig(process.cwd()), providers: loadConfig(folder).providers };
  const { targets } = await resolveTargets({ agents: [agent], models: [`mock/${modelName}`] }, config, {}, blobs);
  const inImage = tests.map((test) => ({ ...test, spec: { ...test.spec, image } }));
  const plan = planRun({ tests: inImage, blobs }, targets, {
    repeats: 1,
    limits: { maxTurns: 10, timeoutMs: 300_000 },
  });
  await using sweep = new Sweep({ configFolder: folder });
  using begun = await sweep.begin(join(folder, 'store'), plan);
  const { store, run } = begun;
  await finishInTerminal(sweep, store, run);
  return plan.tests.map((_, index) => trialDetail(store, trialId(run.id, index + 1)).detail);
}

function judge(trial: TrialDetail, sent: Sent | undefined): Finding {
  const { agent, agentVersion, test, error, checks, ended, notes, usage, trace, acts } = trial;
  const failed = checks.find(({ score }) => score < 1);
  const recorded: Sent = {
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
    (!isDeepStrictEqual(recorded, sent) &&
      `the trace has ${JSON.stringify(recorded)}, but the mock provider sent ${JSON.stringify(sent)}`);
  const name = `${unpinned(agent)}${agentVersion ? ` ${agentVersion}` : ''}: ${test}`;
  const summary = `${trace.length} turns and ${recorded.inputTokens} + ${recorded.outputTokens} tokens, as the mock provider sent them`;
  return { name, ok: !detail, detail: detail || summary };
}
