export { applyChanges } from './apply.ts';
export { type Baseline, judgeHarness, judgeProjectTests, objectionToText } from './baseline.ts';
export { type Harness, type HarnessRecord, harnessOf, readHarness, saveHarness } from './harness.ts';
export { comparePatches, type Patch, patchOf } from './patch.ts';
export { belongsTo, type Project, projectFolder, readProject } from './project.ts';
export { harnessPrompt, type Rejected, SYSTEM_PROMPT } from './prompt.ts';
export { languageOf, relevantFiles } from './relevance.ts';
export { codeIn } from './reply.ts';
export { type Environment, HARNESS, PROJECT, type Purpose, type Task, writeTestFolder } from './test-folder.ts';
