import type { CommitTest, FromCommitOptions } from './ai-eval/from-commit.ts';
import { checkOptions, checkText } from './check-options.ts';

/** Turns a commit that fixed something and changed tests into a test folder. */
export async function fromCommit(commit: string, options: FromCommitOptions = {}): Promise<CommitTest> {
  checkText('fromCommit', { commit });
  checkOptions('fromCommit', options);
  // Loaded on demand, since most callers of the API never need it.
  return (await import('./ai-eval/from-commit.ts')).fromCommit(commit, options);
}
