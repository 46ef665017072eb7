import { parseHostRule } from '@evalfarm/shared';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { lendCertificates } from './certificates.ts';
import { NetworkProxy } from './proxy.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const NOTED_REFUSALS = 10;

/** Opens a proxy in the container and points its commands at it. `hosts` are all that it will ever be told to allow. */
export async function offerNetwork(sandbox: Sandbox, hosts: string[]): Promise<NetworkProxy | undefined> {
  if (hosts.length === 0) return undefined;
  const refused = new Set<string>();
  const proxy = new NetworkProxy({
    onRefusal(destination, reason) {
      if (refused.size >= NOTED_REFUSALS) return;
      refused.add(destination);
      sandbox.spec.onNote?.(
        `the proxy refused ${destination}: ${reason}${refused.size === NOTED_REFUSALS ? ' (later refusals are not listed)' : ''}`,
      );
    },
    inside: (host, target) =>
      host === '127.0.0.1' && target !== port && sandbox.ownPorts.has(target) ? sandbox.connect(target) : undefined,
  });
  const port = await sandbox.listen((connection) => proxy.accept(connection));
  const url = `http://127.0.0.1:${port}`;
  // Loopback means the container, unless the test names it: then it means the worker's machine.
  const direct = LOOPBACK.filter((name) => !hosts.some((host) => parseHostRule(host)?.host === name)).join();
  for (const [name, value] of Object.entries({ http_proxy: url, https_proxy: url, no_proxy: direct })) {
    sandbox.env[name] = value;
    sandbox.env[name.toUpperCase()] = value;
  }
  sandbox.env.NODE_USE_ENV_PROXY = '1';
  await lendCertificates(sandbox);
  return proxy;
}
