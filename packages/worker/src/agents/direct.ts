// The agent `direct`: one model call for each prompt, with no tools. Its only system prompt is a variant's instructions.
import { Chat } from '@evalfarm/models/chat';
import type { ModelAccess } from '@evalfarm/models/gateway';
import { type AgentSpec, type AnswerFile, asFault } from '@evalfarm/shared';
import { RelayError } from '../sandbox/relay-client.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { codeInReply } from './code-in-reply.ts';
import { type Agent, asWork } from './work.ts';

export async function startDirect(
  { test, evidence }: Attempt,
  { instructions }: Extract<AgentSpec, { kind: 'direct' }>,
  model: ModelAccess,
  /** A test with an `answerFile` always has one. */
  sandbox: Sandbox | undefined,
): Promise<Agent> {
  const hasOnePrompt = test.steps.length === 1 && test.steps[0]?.maxIterations === 1;
  const chat = await Chat.start({ ...model, system: instructions, hasOnePrompt });
  const startingTexts: string[] = [];
  return {
    async prepare({ stepIndex, prompt }) {
      const file = test.steps[stepIndex]?.answerFile;
      const isNewStep = startingTexts[stepIndex] === undefined;
      startingTexts[stepIndex] ??= file && sandbox ? await readStartingText(sandbox, file) : '';
      const startingText = startingTexts[stepIndex];
      return asWork(async (stop) => {
        chat.addPrompt(file && isNewStep ? codePrompt(prompt, file, startingText) : prompt);
        const { text } = await chat.reply(stop);
        if (!file && !test.steps[stepIndex]?.isAnswerOnly && text.includes('```'))
          evidence.notes.add('the code in the reply went into no file, since the test has no answerFile');
        if (!file || !sandbox) return text;
        const code = codeInReply(text, file, startingText);
        if (code === undefined) evidence.notes.add(`the reply holds no code for ${file.path}`);
        else await sandbox.write(file.path, code);
        return text;
      });
    },
  };
}

function readStartingText(sandbox: Sandbox, { path }: AnswerFile): Promise<string> {
  return sandbox.read(path).catch((error) => {
    if (error instanceof RelayError && error.code === 'ENOENT') return '';
    throw asFault(error, 'check', `the test's answerFile cannot be read`);
  });
}

/** The test's prompt was written for an agent that can open and edit the file. */
function codePrompt(prompt: string, file: AnswerFile, startingText: string): string {
  const text = startingText.trim();
  const longestFence = (text.match(/`{3,}/g) ?? []).reduce((longest, one) => Math.max(longest, one.length), 2);
  const fence = '`'.repeat(longestFence + 1);
  const shown = prompt.includes(text) ? [] : [`${file.path} now holds:\n\n${fence}\n${text}\n${fence}`];
  const wanted = file.function ? `the whole function ${file.function}` : `the whole new text of ${file.path}`;
  return [prompt, ...shown, `You have no tools. Reply with ${wanted}, in one fenced code block.`].join('\n\n');
}
