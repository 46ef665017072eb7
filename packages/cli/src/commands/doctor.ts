import {
  createLogger,
  formatBytes,
  inert,
  loadConfig,
  messageOf,
  plural,
  providerNames,
  resolveProvider,
} from '@evalfarm/shared';
import { defaultSlots, probeSandbox, WorkerHost } from '@evalfarm/worker';
import { type Finding, type ProofOptions, proveAgents } from '../agent-proof/prove.ts';
import { EXIT } from '../exit-codes.ts';
import { startPrivateRedis } from '../local-farm/redis.ts';
import type { CommonOptions } from '../options.ts';
import { paint, printResult, table, tell } from '../view/text.ts';

/** Tries each part for real, and builds the default image if the engine lacks it. */
export default async function doctor(options: CommonOptions & ProofOptions): Promise<number> {
  const checks: Finding[] = [];
  const examine = async (name: string, look: () => string | Promise<string>): Promise<void> => {
    try {
      checks.push({ name, ok: true, detail: await look() });
    } catch (error) {
      checks.push({ name, ok: false, detail: messageOf(error) });
    }
  };

  await examine('config', describeProviders);
  await examine('docker', async () => {
    const host = await WorkerHost.open(createLogger('warn', tell));
    await examine('sandbox', () => host.prepare().then(() => probeSandbox(host)));
    await examine('redis', async () => {
      const redis = await startPrivateRedis(host);
      await redis.stop();
      return redis.description;
    });
    await host.close();
    const { facts } = host.engine;
    return `${facts.version}, ${plural(facts.cpus, 'CPU')}, ${formatBytes(facts.memoryBytes)}, ${defaultSlots(facts)} trials at once`;
  });

  if (checks.every((check) => check.ok)) checks.push(...(await proveAgents(options)));

  const ok = checks.every((check) => check.ok);
  const rows = checks.map((check) => [
    check.ok ? paint('green', '✓') : paint('red', '✗'),
    check.name,
    inert(check.detail),
  ]);
  printResult(options, { ok, checks }, () => table(rows));
  return ok ? EXIT.ok : EXIT.badInput;
}

function describeProviders(): string {
  const config = loadConfig(process.cwd());
  const providers = providerNames(config).map((name) => resolveProvider(name, config, process.env));
  const unset = providers.filter(({ apiKeyEnv }) => apiKeyEnv && !process.env[apiKeyEnv]?.trim());
  const usable = providers.filter((provider) => !unset.includes(provider)).map(({ name }) => name);
  const missing = unset.length > 0 ? `; not set: ${unset.map(({ apiKeyEnv }) => apiKeyEnv).join(', ')}` : '';
  return `usable providers: ${usable.join(', ')}${missing}`;
}
