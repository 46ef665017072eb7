// Where a command finds its farm and its results, from its flags.
import { Client, type Results, Store, StoreResults } from '@evalfarm/scheduler';
import { durationMs, parseInput } from '@evalfarm/shared';
import { type CommonOptions, DEFAULT_PATIENCE, type ServerOptions, type SweepOptions } from './options.ts';

export function patienceOf({ patience = DEFAULT_PATIENCE }: SweepOptions): number {
  return parseInput(durationMs, patience, '--patience');
}

export function clientOf(server: string): Client {
  return new Client(server, process.env.EVALFARM_TOKEN);
}

export function openResults(options: CommonOptions & ServerOptions): Disposable & { results: Results } {
  if (options.server) return { results: clientOf(options.server), [Symbol.dispose]() {} };
  const store = Store.open(options.store);
  return { results: new StoreResults(store), [Symbol.dispose]: () => store[Symbol.dispose]() };
}
