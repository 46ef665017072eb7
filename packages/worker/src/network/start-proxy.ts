import { parseHostRule } from '@evalfarm/shared';
import { allowsRoot } from '../sandbox/container.ts';
import { type Placement, serviceAddress } from '../sandbox/placement.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { CA_VARIABLES, copyCaCertificates } from './certificates.ts';
import { NetworkProxy } from './proxy.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const MAX_NOTED_REFUSALS = 10;
const SUDO_TIMEOUT_MS = 60_000;
const ADD_SUDO_RULE = `[ -f /etc/sudoers ] || exit 0
umask 227
if [ -d /etc/sudoers.d ] && grep -q '^[#@]includedir */etc/sudoers.d' /etc/sudoers; then file=/etc/sudoers.d/evalfarm; else file=/etc/sudoers; fi
printf '\\n%s\\n' "$RULE" >>"$file"`;

/**
 * Serves a proxy on a port in the container, and points the container's commands at it. `hosts` lists every host that
 * may later be passed to `allow`; if there is none, no proxy is started. `address` is where it listens.
 */
export async function startProxy(
  sandbox: Sandbox,
  hosts: string[],
  address?: string,
): Promise<NetworkProxy | undefined> {
  if (hosts.length === 0) return undefined;
  const refused = new Set<string>();
  const proxy = new NetworkProxy({
    onRefusal(destination, reason) {
      if (refused.size >= MAX_NOTED_REFUSALS) return;
      refused.add(destination);
      sandbox.spec.onNote?.(
        `the proxy refused ${destination}: ${reason}${refused.size === MAX_NOTED_REFUSALS ? ' (later refusals are not listed)' : ''}`,
      );
    },
    connectInside(host, target) {
      // For a program that ignores no_proxy.
      const service = serviceAddress(sandbox.spec.placement, host);
      const isOwnPort = host === '127.0.0.1' && target !== port && sandbox.listeningPorts.has(target);
      return service || isOwnPort ? sandbox.connect(target, service) : undefined;
    },
  });
  const port = await sandbox.listen((connection) => proxy.accept(connection), address);
  const variables = proxyVariables(`http://127.0.0.1:${port}`, hosts, sandbox.spec.placement);
  Object.assign(sandbox.env, variables);
  await copyCaCertificates(sandbox);
  if (allowsRoot(sandbox.spec)) await keepThroughSudo(sandbox, [...Object.keys(variables), ...CA_VARIABLES]);
  return proxy;
}

export function proxyVariables(url: string, hosts: string[], placement?: Placement): Record<string, string> {
  // A loopback address bypasses the proxy and reaches the container. If the test allows it by name, it goes through the
  // proxy and reaches the worker's machine.
  const direct = LOOPBACK.filter((name) => !hosts.some((host) => parseHostRule(host)?.host === name));
  const noProxy = [...new Set([...direct, ...Object.entries(placement?.hosts ?? {}).flat()])].join();
  const variables = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: noProxy });
  const inBothCases = variables.flatMap(([name, value]) => [name, name.toUpperCase()].map((one) => [one, value]));
  return { ...Object.fromEntries(inBothCases), NODE_USE_ENV_PROXY: '1' };
}

/** sudo clears the environment, and without the proxy's variables "sudo apt-get install" would find no network. */
async function keepThroughSudo(sandbox: Sandbox, variables: string[]): Promise<void> {
  const RULE = `Defaults env_keep += "${variables.join(' ')}"`;
  await sandbox.exec({ command: ADD_SUDO_RULE, env: { RULE }, user: 'root', timeoutMs: SUDO_TIMEOUT_MS });
}
