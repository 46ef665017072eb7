// A test's skills are folders in its image, each with a SKILL.md.
import { Fault, oneLine, parseYaml, UserError } from '@evalfarm/shared';
import * as z from 'zod';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Claude Code looks in the second of these folders of the home folder, and the other agents in the first. */
const INSTALL = `[ -d "$SKILLS" ] || exit 0
for folder in .agents/skills .claude/skills; do
  [ "$SKILLS" -ef "$HOME/$folder" ] && continue
  mkdir -p "$HOME/$folder" && cp -Rf "$SKILLS/." "$HOME/$folder" || exit
done`;
const LIST = `cd "$SKILLS" || exit 0
for file in "$PWD"/*/SKILL.md; do [ -f "$file" ] && printf '%s\\0' "$file"; done`;
const TIMEOUT_MS = 60_000;
const MAX_LISTED = 200;
/** The limit of the format. */
const MAX_DESCRIPTION_CHARS = 1024;

const headerSchema = z.object({ name: z.string(), description: z.string() });

/** Copies the skills to where installed agents look for them. After the first prompt, the agent may be why that fails. */
export async function installSkills(sandbox: Sandbox, folder: string, isFirstPrompt: boolean): Promise<void> {
  await skillFiles(sandbox, folder);
  const { exitCode, stderr } = await sandbox.exec({ command: INSTALL, env: { SKILLS: folder }, timeoutMs: TIMEOUT_MS });
  if (exitCode === 0) return;
  const message = `the skills in ${folder} could not be copied: ${oneLine(stderr)}`;
  if (isFirstPrompt) throw new Fault('sandbox', message, false);
  sandbox.spec.onNote?.(message);
}

/** What a system prompt says about the skills. Empty if there are none. */
export async function describeSkills(sandbox: Sandbox, folder: string): Promise<string> {
  const files = await skillFiles(sandbox, folder);
  if (files.length > MAX_LISTED)
    throw new Fault('sandbox', `${folder} has ${files.length} skills, and builtin lists at most ${MAX_LISTED}`, false);
  const lines: string[] = [];
  for (const file of files) {
    const header = headerOf(await sandbox.read(file));
    if (header)
      lines.push(`- ${oneLine(header.name)} (${file}): ${oneLine(header.description, MAX_DESCRIPTION_CHARS)}`);
    else sandbox.spec.onNote?.(`${oneLine(file)} starts with no name and description, so the agent was not told of it`);
  }
  if (lines.length === 0) return '';
  return `\n\nYou have skills, which are instructions for certain kinds of work. If one fits the task, read its file first.\n${lines.join('\n')}`;
}

async function skillFiles(sandbox: Sandbox, folder: string): Promise<string[]> {
  const { stdout } = await sandbox.exec({ command: LIST, env: { SKILLS: folder }, timeoutMs: TIMEOUT_MS });
  const files = stdout.split('\0').slice(0, -1);
  if (files.length === 0) sandbox.spec.onNote?.(`the test's skills folder ${folder} has no skill`);
  return files;
}

function headerOf(text: string): z.infer<typeof headerSchema> | undefined {
  const [, yaml = ''] = /^\ufeff?---\r?\n(.*?)\r?\n---/s.exec(text) ?? [];
  try {
    return headerSchema.safeParse(parseYaml(yaml, 'SKILL.md', () => true)).data;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
