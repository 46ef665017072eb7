// What must be known of an image before a trial's container is made. It is asked in a container where no agent has been.
import { DEFAULT_LIMITS, Fault, lastLine } from '@evalfarm/shared';
import type { SandboxSpec } from '../sandbox/container.ts';
import type { Engine } from '../sandbox/engine.ts';
import { Sandbox } from '../sandbox/sandbox.ts';

const TIMEOUT_MS = 60_000;
/** Prints what sudo allows each of the names or uids in $USERS. */
const LIST_RULES = `echo started
command -v sudo >/dev/null || exit 0
while IFS=: read -r name _ uid _ || [ -n "$name" ]; do
  case " $USERS " in *" $name "* | *" $uid "*) sudo -n -l -U "$name" </dev/null ;; esac
done </etc/passwd`;

/** Returns whether the image lets any of these users run sudo. Throws if the engine cannot run the image as it is meant. */
export async function probeImage(
  engine: Engine,
  base: Pick<SandboxSpec, 'image' | 'runtimeVolume'>,
  users: string[],
  signal: AbortSignal,
): Promise<boolean> {
  const limits = engine.withinCores(DEFAULT_LIMITS);
  using sandbox = await Sandbox.start(engine, { ...base, limits, user: 'root', workdir: '/' }, signal);
  const PATH = `${base.image.env.PATH ?? '/usr/local/bin'}:/usr/bin:/bin`;
  const env = { PATH, LC_ALL: 'C', USERS: users.map((user) => user.split(':')[0]).join(' ') };
  const { stdout, stderr, timedOut } = await sandbox.exec({ command: LIST_RULES, env, timeoutMs: TIMEOUT_MS });
  if (timedOut) throw new Fault('sandbox', 'its sudo did not answer', true);
  const { foreignPlatform } = base.image;
  // Every command of the agent would fail, and it would score 0.
  if (foreignPlatform && !stdout.includes('started'))
    throw new Error(
      `it is for ${foreignPlatform}, which this ${engine.info.platform} engine does not emulate (${lastLine(stderr)})`,
    );
  const offersSudo = stdout.includes('may run the following commands');
  if (offersSudo && engine.info.forbidsSudo)
    throw new Error('its user may use sudo, but the engine sets no-new-privileges on every container');
  return offersSudo;
}
