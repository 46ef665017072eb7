import { MAIN, type MemberSpec, shellQuote, unlessAborted } from '@evalfarm/shared';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { ImageSettings } from './image-settings.ts';
import { type Member, PROBE_ENV } from './start-up.ts';

/** The agent's container as one of the services. Its relay is running already, so starting it runs its entry point. */
export function mainMember(
  sandbox: Sandbox,
  spec: MemberSpec,
  { healthcheck }: ImageSettings,
  files: Buffer | undefined,
): Member {
  const { image } = sandbox.spec;
  const { command, dependsOn, entrypoint = image.entrypoint } = spec;
  const { user } = image;
  const script = (words: string[]): string => words.map(shellQuote).join(' ');
  return {
    name: MAIN,
    dependsOn,
    // Without a command the entry point does not run, and the image's health check is about that.
    healthchecks: command ? [spec.healthcheck, healthcheck] : [],
    async start() {
      if (files) await sandbox.container.putArchive(files, { path: '/' });
      if (!command || entrypoint.length + command.length === 0) return;
      await sandbox.exec({ command: `${script([...entrypoint, ...command])} &`, user });
      await sandbox.keepRunningProcesses();
    },
    probe: (words, timeoutMs) => sandbox.exec({ command: script(words), user, timeoutMs, env: PROBE_ENV }),
    waitForExit: (signal) => unlessAborted(new Promise(() => {}), signal),
  };
}
