/** Where the checks of a test with `gradesPatch` find the agent's patch. */
export const PATCH_FILE = '/tmp/patch.diff';

/** The tag of every SWE-bench instance. A user's own test may have it too. */
export const SWEBENCH_TAG = 'swebench';

/** The names of an instance's checks. */
export const FAIL_TO_PASS = 'FAIL_TO_PASS';
export const PASS_TO_PASS = 'PASS_TO_PASS';

/** Whether one of this run's tests is a SWE-bench instance. */
export function isInstance(
  run: { sweBenchSuites?: string[] },
  { suite, tags }: { suite: string; tags: string[] },
): boolean {
  return run.sweBenchSuites?.includes(suite) === true && tags.includes(SWEBENCH_TAG);
}
