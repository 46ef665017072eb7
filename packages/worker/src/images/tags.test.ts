import { expect, test } from 'vitest';
import { canonicalName, isLeased, leaseTag, ownNames, pulledTag } from './tags.ts';

const image = (RepoTags, RepoDigests = []) => ({ Id: 'id', RepoTags, RepoDigests });

test.each([
  ['python', 'python:latest'],
  ['docker.io/library/python:3', 'python:3'],
  ['index.docker.io/user/name', 'user/name:latest'],
  ['localhost:5000/library/name', 'localhost:5000/library/name:latest'],
  ['host:5000/name:1@sha256:0f', 'host:5000/name@sha256:0f'],
])('%s is %s', (name, canonical) => {
  expect(canonicalName(name)).toBe(canonical);
});

test("an image is evalfarm's only if all its tags are", () => {
  const mark = pulledTag('docker.io/library/a');
  expect(ownNames(image(['a:latest', mark], ['a@sha256:0f']))).toEqual([mark, 'a:latest']);
  expect(ownNames(image([pulledTag('a@sha256:0f')], ['a@sha256:0f'])).at(-1)).toBe('a@sha256:0f');
  expect(ownNames(image(['localhost/evalfarm-built:1']))).toEqual(['localhost/evalfarm-built:1']);
  for (const tags of [['a:latest'], ['a:latest', mark, 'mine:1'], ['evalfarm-sandbox:1', 'evalfarm-built:1'], null])
    expect(ownNames(image(tags))).toEqual([]);
});

test("a dead worker's lease expires", () => {
  expect(isLeased(image([leaseTag(Date.now() + 60_000)]))).toBe(true);
  expect(isLeased(image([leaseTag(Date.now() - 1)]))).toBe(false);
});
