import { clip, MAIN, type MemberSpec, shellQuote, unlessAborted } from '@evalfarm/shared';
import { entrypointScript } from '../sandbox/entrypoint.ts';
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
      const { exitCode, stdout, stderr } = await sandbox.exec({
        command: entrypointScript([...entrypoint, ...command]),
        user,
      });
      if (exitCode !== 0) throw new Error(`it exited with ${exitCode}: ${clip((stdout + stderr).trim(), 1000)}`);
      await sandbox.keepRunningProcesses();
    },
    probe: (words, timeoutMs) => sandbox.exec({ command: script(words), user, timeoutMs, env: PROBE_ENV }),
    waitForExit: (signal) => unlessAborted(new Promise(() => {}), signal),
  };
}
