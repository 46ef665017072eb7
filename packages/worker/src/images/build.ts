import { posix } from 'node:path';
import type { Image } from '../sandbox/container.ts';
import type { Engine } from '../sandbox/engine.ts';
import { type BaseImage, baseImagesOf } from './base-images.ts';
import { type ContextEntry, unpackContext } from './build-context.ts';
import { assertCanBuild, type Builder, builderOf, isStandardFrontend } from './builder.ts';
import { inspectImage } from './cached-images.ts';
import { buildClassically } from './classic-build.ts';
import { frontendOf, withoutFrontend } from './dockerfile.ts';
import { isOffline } from './pull.ts';

export interface Build {
  tag: string;
  /** A gzipped tar with a Dockerfile. */
  context: Buffer;
  /** Its path in the context. */
  dockerfile?: string;
  target?: string;
  args: Record<string, string>;
  /** Fetches an image that the Dockerfile reads. */
  fetchBase(name: string): Promise<Image>;
  signal: AbortSignal;
}

export interface PreparedBuild extends Pick<Build, 'tag' | 'target' | 'args' | 'signal'> {
  files: ContextEntry[];
  dockerfilePath: string;
  /** Its text, read as Latin-1. */
  dockerfile: string;
  /** Undefined for the engine's own. */
  platform?: string;
  /** TARGETARCH and the like, which only BuildKit sets by itself. */
  platformArgs: Record<string, string>;
  /** The images that the builder may have to pull. */
  leftToBuilder: string[];
}

export async function buildImage(engine: Engine, build: Build): Promise<void> {
  const { tag, target, args, signal } = build;
  const builder = await builderOf(engine, signal);
  const files = await unpackContext(build.context);
  const dockerfilePath = posix.normalize(build.dockerfile ?? 'Dockerfile');
  const file = files.find(({ path, type }) => path === dockerfilePath && type === 'file');
  if (!file) throw new Error(`its context has no file ${dockerfilePath}`);
  const dockerfile = await withUsableFrontend(file.bytes.toString('latin1'), builder, engine);
  assertCanBuild(builder, dockerfile);

  const own = engine.info.platform;
  const buildsEveryStage = builder.name === 'the classic builder';
  const bases = baseImagesOf(dockerfile, { args, target, platformArgs: platformArgsOf(own, own), buildsEveryStage });
  const frontend = builder.name === 'BuildKit' && frontendOf(dockerfile);
  if (frontend) bases.unshift({ name: frontend, isFoundation: false });
  const { platform, leftToBuilder } = await fetchBases(engine, bases, build);

  const platformArgs = platformArgsOf(own, platform ?? own);
  const prepared = {
    tag,
    target,
    args,
    signal,
    files,
    dockerfilePath,
    dockerfile,
    platform,
    platformArgs,
    leftToBuilder,
  };
  if (builder.name !== 'BuildKit') return buildClassically(engine, prepared);
  return (await import('./buildkit/build.ts')).buildWithBuildKit(engine, prepared);
}

/** Offline, BuildKit's own syntax stands in for a standard one that the engine lacks. */
async function withUsableFrontend(dockerfile: string, { name }: Builder, { docker }: Engine): Promise<string> {
  const frontend = frontendOf(dockerfile);
  if (name !== 'BuildKit' || !frontend || !isOffline() || !isStandardFrontend(frontend)) return dockerfile;
  return (await inspectImage(docker, frontend)) ? dockerfile : withoutFrontend(dockerfile);
}

/** The builder would pull them itself, but with no retry, and they would stay outside the disk budget. */
async function fetchBases(
  { docker, info }: Engine,
  bases: BaseImage[],
  { fetchBase }: Build,
): Promise<Pick<PreparedBuild, 'platform' | 'leftToBuilder'>> {
  let platform: string | undefined;
  const leftToBuilder: string[] = [];
  for (const base of bases) {
    const asked = base.platform?.split('/').slice(0, 2).join('/') || info.platform;
    if (asked === info.platform && /^\w[\w./:@-]*$/.test(base.name)) {
      const { foreignPlatform } = await fetchBase(base.name);
      // BuildKit would look for a variant of this image for the engine's own CPU.
      if (base.isFoundation) platform = foreignPlatform;
      continue;
    }
    const found = isOffline() && !base.name.includes('$') ? await inspectImage(docker, base.name) : undefined;
    if (isOffline() && `${found?.Os}/${found?.Architecture}` !== asked)
      throw new Error(`the engine has no image "${base.name}" for ${asked}, and EVALFARM_OFFLINE=1 forbids pulling it`);
    if (base.isFoundation && asked !== info.platform) platform = base.platform;
    leftToBuilder.push(base.name);
  }
  return { platform, leftToBuilder };
}

function platformArgsOf(own: string, target: string): Record<string, string> {
  const argsOf = (prefix: string, platform: string): Record<string, string> => {
    const [os = '', arch = ''] = platform.split('/');
    return { [`${prefix}PLATFORM`]: platform, [`${prefix}OS`]: os, [`${prefix}ARCH`]: arch };
  };
  return { ...argsOf('BUILD', own), ...argsOf('TARGET', target) };
}
