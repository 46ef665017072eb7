// Builds through the Engine API's /build: with Docker's classic builder, or with Podman's Buildah.
//
// Such a build cannot mount a file, and the value of an ARG ends up in the image's history. Only the proxy arguments reach
// every RUN and leave no trace. So the settings' script travels in ftp_proxy, and each RUN starts by evaluating it.
import { Readable } from 'node:stream';
import { KiB } from '@evalfarm/shared';
import type Docker from 'dockerode';
import { loginsForImages } from '../docker-config/logins.ts';
import type { Engine } from '../sandbox/engine.ts';
import type { PreparedBuild } from './build.ts';
import { packContext } from './build-context.ts';
import { BuildFailure, keptOutput } from './build-failure.ts';
import { buildSettings } from './build-settings.ts';
import { prefixShellCommands } from './dockerfile.ts';
import { progressEvents } from './progress.ts';

/** Its stderr is dropped, since a shell that traces commands would print a registry's password. */
const RUN_PREFIX = `{ eval "$ftp_proxy\${FTP_PROXY-}"; unset ftp_proxy FTP_PROXY; } 2>/dev/null;`;
/** Linux allows 128 KiB in one variable, so the script is split over two. */
const MAX_HALF_CHARS = 126 * KiB;

export async function buildClassically({ docker, info }: Engine, build: PreparedBuild): Promise<void> {
  const { tag, target, platform, dockerfilePath, signal } = build;
  const { proxies, script } = buildSettings();
  const getsScript = script !== undefined && !/ftp_proxy/i.test(build.dockerfile);
  const dockerfile = getsScript ? prefixShellCommands(build.dockerfile, RUN_PREFIX) : build.dockerfile;
  const halves = getsScript && { ftp_proxy: script.slice(0, MAX_HALF_CHARS), FTP_PROXY: script.slice(MAX_HALF_CHARS) };
  const files = build.files.map((file) =>
    file.path === dockerfilePath ? { ...file, bytes: Buffer.from(dockerfile, 'latin1') } : file,
  );
  const progress = await docker.buildImage(Readable.from([await packContext(files)]), {
    t: tag,
    dockerfile: dockerfilePath,
    ...(target && { target }),
    ...(platform && { platform }),
    buildargs: { ...build.platformArgs, ...proxies, ...halves, ...build.args },
    registryconfig: (await loginsForImages(build.leftToBuilder, signal)) as Docker.RegistryConfig,
    networkmode: info.buildNetwork,
    forcerm: true,
    abortSignal: signal,
  });
  let [step, output] = ['', ''];
  for await (const { error: reason, stream = '' } of progressEvents(progress, signal)) {
    if (reason) {
      const exitCode = /(?:returned a non-zero code:|exit status) (\d+)\s*$/.exec(reason)?.[1];
      throw new BuildFailure({ reason, exitCode, step, output }, [RUN_PREFIX]);
    }
    if (/^(\[\d+\/\d+\] )?step \d+\/\d+ ?:/i.test(stream)) [step, output] = [stream, ''];
    else output = keptOutput(output + stream);
  }
  signal.throwIfAborted();
}
