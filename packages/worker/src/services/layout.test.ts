import { expect, test } from 'vitest';
import { GROUP_LABEL } from '../sandbox/groups.ts';
import { Layout } from './layout.ts';

test("the agent's container joins a group only if that has a keeper, since other workers would remove it", () => {
  const main = { networks: {}, mounts: [] };
  const labelsWith = (volumes) => new Layout('g', { main, containers: [], volumes }).placementOf('main').labels;
  expect(labelsWith({})).toEqual({});
  expect(labelsWith({ data: {} })).toEqual({ [GROUP_LABEL]: 'g' });
});
