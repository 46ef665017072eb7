import { createRun, finishTrial, saveAttempt, trialsOf } from '@evalfarm/results';
import { BlobSet, DEFAULT_LIMITS, emptyResult, NO_USAGE } from '@evalfarm/shared';
import { ScriptedStore } from './scripted-store.ts';

/** A turn for each command with its output, and a last one with the answer. */
export function turnsOf(commands, answer = 'Done.') {
  const base = { step: 1, model: 'm', usage: NO_USAGE, costUsd: 0, durationMs: 1000 };
  const opening = [
    { role: 'system', text: 'You are a SYSTEM-PROMPT.' },
    { role: 'user', text: 'Make the tests pass.' },
  ];
  return [...commands, undefined].map((command, index) => ({
    ...base,
    input: index === 0 ? opening : [{ role: 'tool', toolCallId: `c${index - 1}`, text: commands[index - 1][1] }],
    text: command ? '' : answer,
    toolCalls: command ? [{ id: `c${index}`, name: 'Bash', arguments: { command: command[0] } }] : [],
    stop_reason: command ? 'tool_use' : 'end_turn',
  }));
}

/** A scripted store whose trials have traces. */
export class TracedStore extends ScriptedStore {
  /** `workOf` gives a trial's outcome and turns, or nothing to leave it pending. Returns the run's id. */
  tracedRun(plan, workOf) {
    const run = createRun(this.store, plan);
    for (const { id, test, target } of [...trialsOf(this.store, run.id)]) {
      const work = workOf({ test: run.tests[test].name, model: run.targets[target].model });
      if (work) this.finishWith(id, ...work);
    }
    return run.id;
  }

  finishWith(trial, outcome, turns = []) {
    const blobs = new BlobSet();
    const trace = blobs.addText(JSON.stringify({ turns, sideCalls: [], acts: [] }));
    const result = { ...emptyResult('w', DEFAULT_LIMITS, outcome), trace, turns: turns.length };
    this.store.transaction(() => {
      this.store.putBlobs(blobs);
      saveAttempt(this.store, trial, result);
      finishTrial(this.store, trial, result);
    });
  }
}
