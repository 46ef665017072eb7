import { expect, test } from 'vitest';
import { describeMissingLimits, engineInfoOf, isAtLeast, withinAbilities } from './engine-info.ts';

const INFO = { ServerVersion: '29.0.1', NCPU: 4, MemTotal: 8e9, CgroupVersion: '2', CpuCfsQuota: false };
const VERSION = { Os: 'linux', Arch: 'arm64' };
const options = { HostConfig: { NanoCpus: 2e9, Memory: 1e9 } };

test('a rootless engine with no CPU controller runs containers without that limit, and says so', () => {
  const info = engineInfoOf({ ...INFO, SecurityOptions: ['name=rootless'] }, VERSION, ['bridge']);
  expect(withinAbilities(options, info).HostConfig).toEqual({ NanoCpus: 0, Memory: 1e9, CgroupnsMode: 'private' });
  expect(describeMissingLimits(info)).toMatch(/no limit on CPU, .* delegate the cpu/);
});

test("Podman's word on its limits does not count", () => {
  const info = engineInfoOf(INFO, { ...VERSION, Components: [{ Name: 'Podman Engine' }] }, []);
  expect(withinAbilities(options, info).HostConfig?.NanoCpus).toBe(2e9);
});

test('versions are compared by their numbers', () => {
  expect(['20.10.24+dfsg1', '23.0.0', '100.0'].map((one) => isAtLeast(one, '23'))).toEqual([false, true, true]);
  expect(['4.7.2', '4.10.0'].map((one) => isAtLeast(one, '4.8'))).toEqual([false, true]);
});
