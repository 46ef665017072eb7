import type { Store } from '@evalfarm/results';
import { type BlobHash, blobJson, testSpecSchema } from '@evalfarm/shared';
import type * as z from 'zod';

const factsSchema = testSpecSchema.pick({ jobVersion: true });
/** The little that the scheduler needs to know of a test's spec. */
export type TestFacts = z.infer<typeof factsSchema>;

/** Returns a function that reads each spec from the store once. Only the facts are kept, since a spec may be large. */
export function testFactsReader(store: Store): (spec: BlobHash) => TestFacts {
  const known = new Map<BlobHash, TestFacts>();
  return (spec) => {
    const facts = known.get(spec) ?? readFacts(store, spec);
    known.set(spec, facts);
    return facts;
  };
}

function readFacts(store: Store, spec: BlobHash): TestFacts {
  try {
    return factsSchema.parse(blobJson(store.blob(spec) as Buffer));
  } catch {
    // A damaged spec must not stop the scheduler. The worker that gets the trial reports it.
    return {};
  }
}
