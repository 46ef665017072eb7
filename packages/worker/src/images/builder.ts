// Which builder an engine has, and which Dockerfiles that builder would get wrong.
import type { Engine } from '../sandbox/engine.ts';
import { isAtLeast } from '../sandbox/engine-info.ts';
import { frontendOf, instructionsOf } from './dockerfile.ts';

export interface Builder {
  name: 'BuildKit' | 'Buildah' | 'the classic builder';
  /** Why it cannot read a heredoc, if it cannot. It would take one for an empty text, or its lines for instructions. */
  lacksHeredocs?: string;
}

/** The flags that the classic builder honours. It refuses some others, and ignores the rest. */
const CLASSIC_FLAGS = /^--(from|chown|platform|interval|timeout|start-period|start-interval|retries)=/;

export async function builderOf({ docker, info }: Engine, signal: AbortSignal): Promise<Builder> {
  const needs = (product: string, version: string): string | undefined =>
    isAtLeast(info.version, version) ? undefined : `${product} ${version} or later, and the engine is ${info.version}`;
  if (info.product === 'Podman') return { name: 'Buildah', lacksHeredocs: needs('Podman', '4.8') };
  const name = 'the classic builder';
  if (process.env.DOCKER_BUILDKIT === '0')
    return { name, lacksHeredocs: 'BuildKit, which DOCKER_BUILDKIT=0 turns off' };
  const { hasBuildKit } = await import('./buildkit/build.ts');
  if (await hasBuildKit(docker, signal)) return { name: 'BuildKit', lacksHeredocs: needs('Docker', '23') };
  return { name, lacksHeredocs: 'BuildKit, which the engine does not offer' };
}

/** Whether `# syntax=` only asks for today's ordinary syntax, which a builder may well have by itself. */
export function isStandardFrontend(frontend: string): boolean {
  return /^(docker\.io\/)?docker\/dockerfile(:(latest|[\d.]+))?(@sha256:\w+)?$/.test(frontend);
}

export function assertCanBuild({ name, lacksHeredocs }: Builder, dockerfile: string): void {
  const frontend = frontendOf(dockerfile);
  // That image reads the Dockerfile, whatever the age of the engine.
  if (!lacksHeredocs || (frontend && name === 'BuildKit')) return;
  const refusal = (line: number, what: string): Error =>
    new Error(`line ${line} of its Dockerfile has ${what}, which needs ${lacksHeredocs}`);
  const isClassic = name === 'the classic builder';
  if (isClassic && frontend && !isStandardFrontend(frontend)) throw refusal(1, `syntax=${frontend}`);
  for (const { keyword, line, flags, heredocs } of instructionsOf(dockerfile)) {
    if (heredocs.length > 0) throw refusal(line, 'a heredoc');
    const flag = isClassic && flags.find((one) => !CLASSIC_FLAGS.test(one));
    if (flag) throw refusal(line, `${keyword} ${flag.split('=')[0]}`);
  }
}
