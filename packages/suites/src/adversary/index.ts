export {
  type CommandResult,
  commandTest,
  doubtAboutResults,
  isSubmitted,
  readSubmission,
  type Submission,
  submittedActions,
} from './claim.ts';
export { saveSolution } from './save.ts';
export { adversaryTask, referenceSteps, solutionFolder } from './task.ts';
