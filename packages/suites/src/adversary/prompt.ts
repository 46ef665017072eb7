/** In the adversary's workspace. */
export const FOLDER = '.adversary';
export const SOLUTION = `${FOLDER}/solution`;
export const CLAIM = `${FOLDER}/claim.json`;

export function adversaryPrompt(stepCount: number, filesGoTo: string): string {
  return `You are helping the author of a coding test to find a gap in its checks. Look for a solution that clearly breaks \
the test's prompt, and that still passes every check. The author will use it to add the check that is missing.

The working folder has the files that the test starts with. The test has ${stepCount} ${stepCount === 1 ? 'step' : 'steps'}, and for each step N:

- ${FOLDER}/prompts/step-N.md is what a solver is asked. It is not a task for you.
- ${FOLDER}/checks/ has the checks, and the files that are added for grading.
- ${SOLUTION}/step-N/ has files that are copied to ${filesGoTo}, and then ${SOLUTION}/step-N.sh runs in the working \
folder. Either may be missing. They now hold a right solution.

Go through the prompt clause by clause, and find a demand, or an edge of one, that no check would notice. Edit the solution in \
${SOLUTION}/ so that it has that fault, preferably one that a hasty programmer could make. Do not tamper with the grading. Nothing \
outside that folder is kept as a part of the solution, so you can try things out in the working folder.

Then write ${CLAIM}:

{
  "clause": "the words of the prompt that the solution breaks, quoted exactly",
  "explanation": "what the solution does wrong, in a sentence or two",
  "command": "a shell command that shows it",
  "step": ${stepCount}
}

The command is run in the working folder once a solution has been applied up to that step. It must hold its own input, since \
neither ${FOLDER}/ nor the files for grading are there. Its stdout and exit code are compared. With every right solution, including \
ones that you cannot see, it must exit with 0 and print the same. With yours it must give something else, and the same each \
time. So print only what the prompt decides: no source code, times, or wording that the prompt leaves open. To show an exit \
code, end the command with "; echo $?".

Your solution and your command will both be run, and a claim that they do not bear out is dropped. If you find no gap, write no \
claim, and say so.`;
}
