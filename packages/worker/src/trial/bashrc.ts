import { Fault, shellQuote } from '@evalfarm/shared';
import type { Sandbox } from '../sandbox/sandbox.ts';

const TIMEOUT_MS = 120_000;
/** Many a .bashrc returns at once unless the shell is interactive. What it prints is dropped. */
const PRINT_VARIABLES = `bash -ic 'env -0 >&3' 3>&1 >/dev/null 2>&1`;
/** These describe one shell, and not its environment. */
const SHELLS_OWN = ['_', 'OLDPWD', 'PS1', 'PWD', 'SHLVL'];
const PROFILE = '/etc/profile.d/zz-evalfarm.sh';

/** Gives every later command the variables that ~/.bashrc sets, whichever shell it uses. The user must be root. */
export async function adoptBashrc(sandbox: Sandbox): Promise<void> {
  const { stdout, exitCode } = await sandbox.exec({ command: PRINT_VARIABLES, timeoutMs: TIMEOUT_MS });
  const variables = Object.fromEntries(
    stdout.split('\0').flatMap((entry) => {
      const [, name = '', value = ''] = /^([a-z_]\w*)=(.*)$/is.exec(entry) ?? [];
      return name && !SHELLS_OWN.includes(name) ? [[name, value]] : [];
    }),
  );
  if (exitCode !== 0 || !variables.PATH)
    throw new Fault('sandbox', `the image's ~/.bashrc could not be read: bash exited with ${exitCode}`, true);
  Object.assign(sandbox.env, variables);
  // Some agents run each command in a login shell, and Debian's /etc/profile then replaces PATH.
  await sandbox.write(PROFILE, `export PATH=${shellQuote(variables.PATH)}:"$PATH"\n`);
}
