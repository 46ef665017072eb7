import { execFileSync } from 'node:child_process';
import { defaultImage } from '../services/engine.ts';

export function docker(...args) {
  return execFileSync('docker', args, { encoding: 'utf8' }).trim();
}

export function containersOf(run, ...filters) {
  const args = [`label=evalfarm.run=${run}`, ...filters].flatMap((filter) => ['--filter', filter]);
  return docker('ps', '-aq', ...args)
    .split('\n')
    .filter(Boolean);
}

export function agentsOf(run, ...filters) {
  return containersOf(run, 'label=evalfarm.role=agent', ...filters);
}

/** The names of a worker's containers, networks and volumes. */
export function partsOf(worker) {
  const lists = [
    ['ps', '-a', '--format', '{{.Names}}'],
    ['network', 'ls', '--format', '{{.Name}}'],
    ['volume', 'ls', '-q'],
  ];
  return lists
    .flatMap((list) => docker(...list, '--filter', `name=${worker}`).split('\n'))
    .filter(Boolean)
    .sort();
}

/** In place of the official one, which cannot be pulled offline. */
export function redisImage() {
  const input = `FROM ${defaultImage()}\nRUN apt-get update -qq && apt-get install -y -qq --no-install-recommends redis-server\n`;
  execFileSync('docker', ['build', '-q', '--network', 'host', '-t', 'evalfarm-test-redis', '-'], {
    input,
    stdio: 'pipe',
  });
  return 'evalfarm-test-redis';
}
