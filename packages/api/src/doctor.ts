import { missingVariables, modelSpecOf, providerNames, resolveModel, resolveProvider } from '@evalfarm/models';
import {
  createLogger,
  DEFAULT_PREFIX,
  type FarmAddress,
  formatBytes,
  loadConfig,
  messageOf,
  plural,
} from '@evalfarm/shared';
import { checkOptions } from './check-options.ts';
import { cwdOf, type FolderOptions, type ProgressOptions } from './options.ts';

export interface DoctorOptions extends Pick<FolderOptions, 'cwd'>, ProgressOptions {
  /** Also runs a self-test of each of these agents, against the mock provider. */
  agents?: string[];
  /** Also makes two small calls to each of these models: does it answer, and does it call tools? */
  models?: string[];
  /** The image for the self-tests, in place of the default one. */
  image?: string;
  /** The name of the mock model. Some agents choose their tools by the model's name. */
  modelName?: string;
}

export interface DoctorCheck {
  name: string;
  ok: boolean;
  detail: string;
  /** What works less well than it could, though the check has passed. */
  warnings?: string[];
}

type Finding = string | Pick<DoctorCheck, 'detail' | 'warnings'>;

/** Checks the config, Docker, a sandbox and Redis by using each. Builds the default image if the engine lacks it. */
export async function doctor(options: DoctorOptions = {}): Promise<{ ok: boolean; checks: DoctorCheck[] }> {
  checkOptions('doctor', options);
  const { defaultSlots, probeSandbox, reportOnEngine, WorkerHost } = await import('@evalfarm/worker');
  const { startPrivateRedis } = await import('./local-farm/redis.ts');
  const checks: DoctorCheck[] = [];
  const runCheck = async (name: string, check: () => Finding | Promise<Finding>): Promise<void> => {
    try {
      const found = await check();
      checks.push({ name, ok: true, ...(typeof found === 'string' ? { detail: found } : found) });
    } catch (error) {
      checks.push({ name, ok: false, detail: messageOf(error) });
    }
  };

  await runCheck('config', () => describeProviders(cwdOf(options)));
  await runCheck('docker', async () => {
    const host = await WorkerHost.open(createLogger('warn', options.onMessage, 'message'));
    await runCheck('sandbox', () => host.prepare().then(() => probeSandbox(host)));
    await runCheck('redis', async () => {
      const redis = await startPrivateRedis(host);
      const farm = { url: redis.socket, prefix: DEFAULT_PREFIX };
      for (const model of options.models ?? []) await runCheck(model, () => checkModel(model, farm, options));
      await redis.stop();
      return redis.description;
    });
    const { name, lacks } = await reportOnEngine(host.engine, host.signal).finally(() => host.close());
    const { info } = host.engine;
    const size = `${plural(info.cpus, 'CPU')}, ${formatBytes(info.memoryBytes)}, ${defaultSlots(info)} trials at once`;
    return { detail: `${name}, ${size}`, warnings: lacks };
  });

  if (options.agents && checks.every(({ ok }) => ok))
    checks.push(...(await (await import('./agent-self-test/self-test.ts')).selfTestAgents(options)));
  return { ok: checks.every(({ ok }) => ok), checks };
}

async function checkModel(label: string, farm: FarmAddress, options: DoctorOptions): Promise<string> {
  const { tryModel } = await import('@evalfarm/models/ask');
  const config = loadConfig(cwdOf(options));
  const model = modelSpecOf(label, config);
  const route = resolveModel(model.id, config, process.env);
  const onWait = (reason: string): unknown => options.onMessage?.(`${label} waits for ${reason}.`);
  const { toolProblem } = await tryModel({ route, model, config, farm, onWait, signal: options.signal });
  const answers = `answers over ${route.provider.protocols[0]}`;
  return toolProblem
    ? `${answers}, but calls no tools (${toolProblem}). Use it with -a direct`
    : `${answers}, and calls tools`;
}

function describeProviders(cwd: string): string {
  const config = loadConfig(cwd);
  const providers = providerNames(config).map((name) => resolveProvider(name, config, process.env));
  const unset = providers.flatMap((provider) => missingVariables(provider, process.env));
  const usable = providers
    .filter((provider) => missingVariables(provider, process.env).length === 0)
    .map(({ name, vendor }) => (vendor ? `${name} (if signed in to ${vendor})` : name));
  const missing = unset.length > 0 ? `; not set: ${unset.join(', ')}` : '';
  return `usable providers: ${usable.join(', ')}${missing}`;
}
