import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { type LoginSearch, loginFor, registryOf } from './logins.ts';

const folder = mkdtempSync(join(tmpdir(), 'logins-'));
afterAll(() => rmSync(folder, { recursive: true }));

const HUB = 'https://index.docker.io/v1/';
const HELPERS = {
  echo: `printf '{"Username":"%s","Secret":"%s"}' "$1" "$(cat)"`,
  token: `echo '{"Username":"<token>","Secret":"refresh"}'`,
  empty: 'echo credentials not found in native keychain; exit 1',
  locked: 'echo the keychain is locked; exit 1',
  garbled: 'echo hunter2',
};
for (const [name, script] of Object.entries(HELPERS))
  writeFileSync(join(folder, `docker-credential-${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

function search(image: string, config: object | string): Promise<LoginSearch> {
  writeFileSync(join(folder, 'config.json'), typeof config === 'string' ? config : JSON.stringify(config));
  const env = { DOCKER_CONFIG: folder, PATH: `${folder}:/usr/bin:/bin` };
  return loginFor(registryOf(image), new AbortController().signal, env);
}

const auths = {
  [HUB]: { auth: btoa('hub:pass:word') },
  'a.example': { auth: btoa('a:1') },
  'https://a.example:5000/v2/': { username: 'port', password: '2' },
  localhost: { auth: btoa('id:'), identitytoken: 'refresh' },
  'bare.example': {},
};

test.each([
  ['python:3.12', { serveraddress: HUB, username: 'hub', password: 'pass:word' }],
  ['a.example', { serveraddress: HUB, username: 'hub', password: 'pass:word' }],
  ['docker.io/team/a.example', { serveraddress: HUB, username: 'hub', password: 'pass:word' }],
  ['a.example/team/x@sha256:0f', { serveraddress: 'a.example', username: 'a', password: '1' }],
  ['a.example:5000/x', { serveraddress: 'a.example:5000', username: 'port', password: '2' }],
  ['localhost/x', { serveraddress: 'localhost', username: 'id', identitytoken: 'refresh' }],
  ['a.example:5001/x', undefined],
  ['sub.a.example/x', undefined],
  ['a.example.other/a.example/x', undefined],
  ['bare.example/x', undefined],
])('%s gets only the login of its own registry', async (image, login) => {
  expect(await search(image, { auths })).toEqual({ login });
});

test("a registry's helper comes before the store, and the store before the file", async () => {
  const config = { auths, credsStore: 'echo', credHelpers: { 'b.example': 'token', 'c.example': 'empty' } };
  expect((await search('python', config)).login).toEqual({ serveraddress: HUB, username: 'get', password: HUB });
  expect((await search('a.example/x', config)).login?.password).toBe('a.example');
  expect((await search('b.example/x', config)).login).toEqual({ serveraddress: 'b.example', identitytoken: 'refresh' });
  expect(await search('c.example/x', config)).toEqual({});
});

test.each([
  [{ credsStore: 'absent' }, 'docker-credential-absent is not on the PATH'],
  [{ credsStore: 'locked' }, 'docker-credential-locked failed: the keychain is locked'],
  [{ credsStore: 'garbled' }, 'docker-credential-garbled gave no Username and Secret'],
  [{ auths: { a: 'hunter2' } }, `${folder}/config.json: auths.a has the wrong type`],
  ['{"auths": hunter2', `${folder}/config.json is not valid JSON`],
])('a search that fails says why, and shows no secret: %j', async (config, problem) => {
  expect(await search('python', config)).toEqual({ problem });
});
