// A mutant as a solution: the reference's own actions, with a few lines of shell that put the fault in.
import { posix } from 'node:path';
import { type Action, shellQuote } from '@evalfarm/shared';
import type { Change } from './change.ts';
import type { FileVersion, Mutation } from './mutants.ts';

/** The script's last words if the file is not as it was in the reference's trial. */
export const NOT_APPLIED = 'the mutant could not be applied';

const GIVE_UP = `{ echo '${NOT_APPLIED}' >&2; exit 1; }`;

export function mutantActions(reference: Action[], mutations: Mutation[]): Action[] {
  return reference.map((action, step) => {
    const [undo, before, after]: [string[], string[], string[]] = [[], [], []];
    for (const [index, { file, firstStep, changes }] of mutations.entries()) {
      const copy = (of: number): string => `/tmp/.evalfarm-mutant-${index}-${of}`;
      const [change, version] = [changes[step - firstStep], file.versions[step]];
      if (changes[step - firstStep - 1]) undo.push(undoScript(file.path, copy(step - 1)));
      if (change && version)
        (version.isFromScript ? after : before).push(applyScript(file.path, version, change, copy(step)));
    }
    if (undo.length + before.length + after.length === 0) return action;
    // In a subshell, the reference's `cd`, `set -e` and `exit` end with it.
    const own = action.run ? `(eval ${shellQuote(action.run)})` : ':';
    return { ...action, run: [...undo, ...before, own, 'status=$?', ...after, 'exit $status'].join('\n') };
  });
}

function applyScript(path: string, { text: source }: FileVersion, { start, end, text }: Change, copy: string): string {
  const [offset, old] = [Buffer.byteLength(source.slice(0, start)), source.slice(start, end)];
  const [file, oldBytes] = [shellQuote(`./${path}`), Buffer.byteLength(old)];
  const commands = [
    `cat ${file} > ${copy}.old`,
    ...(old ? [`[ "$(tail -c +${offset + 1} ${file} | head -c ${oldBytes})" = ${shellQuote(old)} ]`] : []),
    `{ head -c ${offset} ${file}; printf %s ${shellQuote(text)}; tail -c +${offset + oldBytes + 1} ${file}; } > ${copy}.new`,
    `cat ${copy}.new > ${file}`,
  ];
  return `${commands.join(' && ')} || ${GIVE_UP}\n${removeCompiled(path)}`;
}

/** A later step's script or patch expects the reference's text. If the step has put a new file there, that stays. */
function undoScript(path: string, copy: string): string {
  const file = shellQuote(`./${path}`);
  return `if [ "$(cat ${file})" = "$(cat ${copy}.new)" ]; then cat ${copy}.old > ${file}; fi\n${removeCompiled(path)}`;
}

/** Python would take a compiled file for current if the size is the same and the change is within the second. */
function removeCompiled(path: string): string {
  const { dir, name, ext } = posix.parse(path);
  return ext === '.py' ? `rm -f ${shellQuote(`./${dir}/__pycache__/${name}.`)}*.pyc` : ':';
}
