import type { Store } from '@evalfarm/results';
import { type BlobHash, blobJson, imageKeyOf, isOnlyQuestions, testSpecSchema } from '@evalfarm/shared';

const factsSchema = testSpecSchema.pick({ jobVersion: true, image: true, install: true, installFiles: true });

/** The little that the scheduler needs to know of a test's spec. */
export interface TestFacts {
  jobVersion?: number;
  imageKey?: string;
  /** Set only beside `imageKey`. The trials of `direct` then use no image. */
  isOnlyQuestions?: boolean;
}

/** Most tests have nothing to tell, and share this object. */
const NO_FACTS: TestFacts = {};

/** Returns a function that reads each spec from the store once. Only the facts are kept, since a spec may be large. */
export function testFactsReader(store: Store): (spec: BlobHash) => TestFacts {
  const known = new Map<BlobHash, TestFacts>();
  return (spec) => {
    const facts = known.get(spec) ?? readFacts(store, spec);
    known.set(spec, facts);
    return facts;
  };
}

export function readFacts(store: Store, spec: BlobHash): TestFacts {
  try {
    const json = blobJson(store.blob(spec) as Buffer);
    const { jobVersion, ...fields } = factsSchema.parse(json);
    const imageKey = imageKeyOf(fields);
    if (imageKey) return { jobVersion, imageKey, isOnlyQuestions: isOnlyQuestions(testSpecSchema.parse(json)) };
    return jobVersion ? { jobVersion } : NO_FACTS;
  } catch {
    // A damaged spec must not stop the scheduler. The worker that gets the trial reports it.
    return NO_FACTS;
  }
}
