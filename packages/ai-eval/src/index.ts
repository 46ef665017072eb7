export { applyChanges } from './apply.ts';
export { type SortedCases, sortCases } from './from-commit/cases.ts';
export { describeCommit, type FixSelection, namesMissingFromPrompt, promptOf, readFix } from './from-commit/fix.ts';
export { chooseRunner, type RunnerSelection } from './from-commit/runners.ts';
export { type FixEnvironment, type FixTask, folderNameOf, writeFixFolder } from './from-commit/test-folder.ts';
export { type HarnessRecord, readHarness, saveHarness } from './harness.ts';
export { isManifest } from './languages.ts';
export { comparePatches, type Patch, patchBetween } from './patch.ts';
export { type Project, projectFolder, projectPathFilter, readProject } from './project.ts';
export {
  type CheckSelection,
  type Environment,
  HARNESS_CHECK,
  type HarnessTask,
  PROJECT_CHECK,
  writeTestFolder,
} from './test-folder.ts';
export { type HarnessCases, MISSING_DEPENDENCY_ADVICE, selectGuards, validateHarness } from './validation.ts';
export { defaultModel, HarnessWriter } from './writer.ts';
