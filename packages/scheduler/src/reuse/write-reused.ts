import {
  finishTrial,
  markScripted,
  type RunWriter,
  reuseScore,
  reuseWork,
  type Steps,
  type Store,
  saveAttempt,
  scoredResult,
  trialPlaces,
} from '@evalfarm/results';
import { workspaceBlobs } from '@evalfarm/shared';
import { toRegradeSource } from '../regrade.ts';
import type { Choices } from './choices.ts';

/** Gives the trials of a draft what was chosen for them. One whose source has been deleted since then simply runs. */
export function* writeReused(store: Store, writer: RunWriter, choices: Choices): Steps {
  for (const page of trialPlaces(store, writer.id)) {
    for (const { id, test, target, repeat } of page) {
      yield;
      const choice = choices.at(choices.trialIndexOf(test, target, repeat) as number);
      const work = choice && scoredResult(store, choice.work);
      if (!choice || !work) continue;
      if (choice.score) {
        const graded = choice.score === choice.work ? work : scoredResult(store, choice.score);
        if (!graded) continue;
        const copy = reuseScore(store, id, choice.work, graded);
        saveAttempt(store, id, copy);
        finishTrial(store, id, copy);
      } else {
        const source = toRegradeSource(work);
        if (!source) continue;
        writer.addBlobs([...workspaceBlobs(source), ...(source.trace ? [source.trace] : [])]);
        reuseWork(store, id, choice.work, source);
      }
      if (work.scripted) markScripted(store, { run: writer.id, target });
    }
  }
}
