/** Where the checks of a test with `gradesPatch` find the agent's patch. */
export const PATCH_FILE = '/tmp/patch.diff';

/** The tag of every SWE-bench instance. Reports and exports know such a test by it, in an imported run too. */
export const SWEBENCH_TAG = 'swebench';
