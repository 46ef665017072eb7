import { clip } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import type { Harness } from './harness.ts';
import type { Language } from './languages.ts';
import type { Project } from './project.ts';
import { relevantPart, type SourceFile } from './relevance.ts';

export interface RejectedReply {
  code: string | undefined;
  reason: string;
}

interface PromptInput {
  description: string;
  project: Project;
  sources: SourceFile[];
  language: Language;
  /** The existing harness, for the model to refine. */
  earlier: Harness | undefined;
}

const CONFIG_FILES = [
  'package.json',
  'tsconfig.json',
  'pyproject.toml',
  'setup.cfg',
  'setup.py',
  'requirements.txt',
  'pytest.ini',
  'Makefile',
];
const SHOWN = { paths: 400, configChars: 4000, sourceChars: 24_000, harnessChars: 60_000 };

export const SYSTEM_PROMPT = `You write the acceptance tests for a requirement that a software project does not meet yet.
Somebody else will then change the project until your tests pass, so they must pass for any fair solution and for no sham.

- Test the project's real code through its public behaviour. Do not implement the requirement, or mock the code under test.
- Write a few small, independent cases, each with a telling name and an assertion. At least one must fail today.
- Use several inputs, so that a special case for one of them does not pass. Add a case or two for nearby behaviour that must stay.
- The file must load today. Import what does not exist yet inside the cases, and name any new file in a comment.
- Skip nothing. There is no network. Use only the standard library and what the project already uses.
- To test speed, take the best of several runs, on an input so large that a slow solution misses by far.

Reply with the whole file in one fenced code block.`;

function fenced(text: string): string {
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), 3));
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

function listing(paths: string[]): string {
  const shallow = paths.toSorted((a, b) => a.split('/').length - b.split('/').length).slice(0, SHOWN.paths);
  return fenced(
    shallow.sort().join('\n') + (paths.length > SHOWN.paths ? `\n… and ${paths.length - SHOWN.paths} more` : ''),
  );
}

export function harnessPrompt(
  { description, project, sources, language, earlier }: PromptInput,
  rejected: RejectedReply[],
): string {
  const configs = CONFIG_FILES.filter(
    (path) => project.files.has(path) && !sources.some((source) => source.path === path),
  );
  const sections = [
    `# The requirement\n\n${description}`,
    `# The harness\n\n${language.rules}`,
    `# The project's files\n\n${listing([...project.files.keys()])}`,
    ...configs.map((path) => `## ${path}\n\n${fenced(clip(textOf(project.files.get(path)) ?? '', SHOWN.configChars))}`),
    ...sources.map(({ path, text }) => `## ${path}\n\n${fenced(relevantPart(text, description, SHOWN.sourceChars))}`),
    earlier &&
      `# The harness so far\n\nIt was written for: ${earlier.description}\n\nRefine it for the requirement above. Keep the cases that still apply, as the user may have written them.\n\n${fenced(clip(earlier.code, SHOWN.harnessChars))}`,
    ...rejected.map(
      ({ code, reason }) =>
        `# A reply of yours that was rejected\n\n${code ? `${fenced(clip(code, SHOWN.harnessChars))}\n\n` : ''}The reason: ${reason}`,
    ),
  ];
  return sections.filter(Boolean).join('\n\n');
}
