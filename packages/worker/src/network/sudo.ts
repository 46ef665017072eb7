import type { Sandbox } from '../sandbox/sandbox.ts';
import { CA_VARIABLES } from './certificates.ts';

const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy'].flatMap((name) => [name, name.toUpperCase()]);
const TIMEOUT_MS = 60_000;
const ADD_RULE = `[ -f /etc/sudoers ] || exit 0
umask 227
if [ -d /etc/sudoers.d ] && grep -q '^[#@]includedir */etc/sudoers.d' /etc/sudoers; then file=/etc/sudoers.d/evalfarm; else file=/etc/sudoers; fi
printf '\\n%s\\n' "$RULE" >>"$file"`;

/** sudo clears the environment, and without the proxy's variables "sudo apt-get install" would find no network. */
export async function keepProxyThroughSudo(sandbox: Sandbox): Promise<void> {
  const RULE = `Defaults env_keep += "${[...PROXY_VARIABLES, 'NODE_USE_ENV_PROXY', ...CA_VARIABLES].join(' ')}"`;
  await sandbox.exec({ command: ADD_RULE, env: { RULE }, user: 'root', timeoutMs: TIMEOUT_MS });
}
