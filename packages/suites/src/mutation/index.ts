// Apart from the package's index, so that only `validate --mutate` loads the parsers.
export {
  chooseMutants,
  type FileVersion,
  harmlessMutations,
  type Mutant,
  mutantId,
  type ReferenceFile,
} from './mutants.ts';
export { mutantActions, NOT_APPLIED } from './solution.ts';
