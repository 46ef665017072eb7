import { expect, test } from 'vitest';
import { definitionOf } from './definition.ts';
import { STEP_FIELDS, TEST_FIELDS } from './identity.ts';
import { testSpecSchema } from './test-spec.ts';

const STEP = {
  prepare: [{ files: 'f' }],
  prompt: 'p',
  reveal: [],
  checks: [{ name: 'c', weight: 1 }],
  maxIterations: 1,
};
const SPEC = {
  name: 't',
  code: 'c',
  steps: [STEP],
  solutions: [],
  workdir: '/workspace',
  user: '1000',
  network: { agent: [], grading: [] },
  hostedTools: false,
  grading: 'fresh',
  keepProcesses: false,
};

function changedParts(spec) {
  const [before, after] = [definitionOf(SPEC), definitionOf(spec)];
  return ['task', 'settings', 'checks'].filter((part) => before[part] !== after[part]);
}

test('every field of a test is listed', () => {
  const { steps, ...fields } = testSpecSchema.shape;
  expect(Object.keys(TEST_FIELDS).sort()).toEqual(Object.keys(fields).sort());
  expect(Object.keys(STEP_FIELDS).sort()).toEqual(Object.keys(steps.element.shape).sort());
});

test('each field changes the hashes of its own parts, and no others', () => {
  const { name: _, network: __, ...plain } = TEST_FIELDS;
  for (const [field, parts] of Object.entries(plain))
    expect(changedParts({ ...SPEC, [field]: 'other' }), field).toEqual(parts);
  for (const [field, parts] of Object.entries(STEP_FIELDS))
    expect(changedParts({ ...SPEC, steps: [{ ...STEP, [field]: 'other' }] }), field).toEqual(parts);
  expect(changedParts({ ...SPEC, network: { agent: ['a'], grading: [] } })).toEqual(['task']);
  expect(changedParts({ ...SPEC, network: { agent: [], grading: ['a'] } })).toEqual(['checks']);
});

test('the hashes are those that older exports hold', () => {
  expect(definitionOf(SPEC)).toMatchObject({ task: '34b9971a035e', checks: '1706dde5a385' });
  const step = { ...STEP, user: null, agentHosts: ['a'], artifacts: [], gradingUser: 'root' };
  const judge = { id: 'o/j', settings: { topP: 1, temperature: 0 } };
  expect(definitionOf({ ...SPEC, steps: [step], skillsDir: '/s' }, judge)).toMatchObject({
    task: '1706e25696ba',
    checks: '75f73f11cb63',
  });
});
