import { CutOff, unlessAborted } from '@evalfarm/shared';
import { expect, test } from 'vitest';
import { SharedTasks } from './shared-tasks.ts';

test('work that fails because its starter has stopped is done again for the others', async () => {
  const [tasks, first, second] = [new SharedTasks(), new AbortController(), new AbortController()];
  const stopped = tasks.use('image', first.signal, () => unlessAborted(new Promise(() => {}), first.signal));
  const waiting = tasks.use('image', second.signal, async () => 'built');
  first.abort(new CutOff('the run was stopped'));
  await expect(stopped).rejects.toThrow('the run was stopped');
  expect(await waiting).toBe('built');
});

test('any other failure is shared, and kept', async () => {
  const [tasks, { signal }] = [new SharedTasks(), new AbortController()];
  await expect(tasks.use('image', signal, () => Promise.reject(new Error('broken')))).rejects.toThrow('broken');
  await expect(tasks.use('image', signal, async () => 'built')).rejects.toThrow('broken');
});
