import { builderOf } from '../images/builder.ts';
import type { Engine } from './engine.ts';
import { describeMissingLimits } from './engine-info.ts';

/** For `doctor`: what the engine is, and each thing that it lacks. */
export async function reportOnEngine(engine: Engine, signal: AbortSignal): Promise<{ name: string; lacks: string[] }> {
  const { product, version, platform, isRootless, hasContainerdStore, hasCgroupV2, forbidsSudo } = engine.info;
  const { name: builder, lacksHeredocs } = await builderOf(engine, signal);
  const traits = [
    platform,
    builder,
    `cgroup ${hasCgroupV2 ? 'v2' : 'v1'}`,
    hasContainerdStore && 'containerd image store',
    isRootless && 'rootless',
  ];
  const refused = builder === 'the classic builder' ? 'a heredoc, --mount or --chmod' : 'a heredoc';
  const lacks = [
    describeMissingLimits(engine.info),
    lacksHeredocs && `a Dockerfile with ${refused} needs ${lacksHeredocs}`,
    forbidsSudo && 'the engine sets no-new-privileges, so a test whose user may use sudo cannot run',
    engine.info.buildNetwork === 'host' &&
      "the engine has no bridge network, so builds and install scripts use its host's",
    platform !== 'linux/amd64' && 'an image that exists only for linux/amd64 needs emulation, which is slow',
  ];
  return {
    name: `${product} ${version} (${traits.filter(Boolean).join(', ')})`,
    lacks: lacks.filter((text) => typeof text === 'string'),
  };
}
