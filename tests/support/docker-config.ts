// Runs before all tests. It gives them a Docker config of their own, so that none reads the logins of whoever runs them.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

export default function isolateDockerConfig(): () => void {
  const { env } = process;
  const folder = mkdtempSync(join(tmpdir(), 'docker-config-'));
  // The engine and the CLI's plugins stay the user's.
  const format = '{{.Endpoints.docker.Host}}';
  const host =
    env.DOCKER_HOST || spawnSync('docker', ['context', 'inspect', '--format', format]).stdout?.toString().trim();
  symlinkSync(join(env.DOCKER_CONFIG || join(homedir(), '.docker'), 'cli-plugins'), join(folder, 'cli-plugins'));
  Object.assign(env, { DOCKER_CONFIG: folder }, host && { DOCKER_HOST: host });
  delete env.DOCKER_CONTEXT;
  return () => rmSync(folder, { recursive: true, force: true });
}
