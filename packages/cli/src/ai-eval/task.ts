import { type Environment, type HarnessRecord, type Project, readProject } from '@evalfarm/scheduler/ai-eval';
import { plural } from '@evalfarm/shared';
import { tell } from '../view/text.ts';

export interface ProjectOptions extends Environment {
  cwd?: string;
}

export const DEFAULT_ITERATIONS = 5;

export function openProject({ cwd = '.' }: ProjectOptions): Project {
  const project = readProject(cwd, process.env);
  const { withheld } = project;
  if (withheld.length > 0)
    tell(
      `Left out, since there seems to be a key in ${plural(withheld.length, 'file')}: ${withheld.slice(0, 10).join(', ')}`,
    );
  return project;
}

/** What was given last time holds until it is given again. An empty value clears it. */
export function environmentOf(options: ProjectOptions, record: HarnessRecord | undefined): Environment {
  return {
    image: (options.image ?? record?.image) || undefined,
    install: (options.install ?? record?.install) || undefined,
  };
}
