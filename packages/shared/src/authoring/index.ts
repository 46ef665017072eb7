import type { FolderTest, Suite, Test } from './types.ts';

export * from './compare.ts';
export type * from './types.ts';

export function defineSuite(suite: Suite): Suite {
  return suite;
}

export function defineTest(test: Test): Test;
export function defineTest(test: FolderTest): FolderTest;
export function defineTest(test: FolderTest): FolderTest {
  return test;
}
