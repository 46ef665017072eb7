import type { CheckContext } from '@evalfarm/suites/authoring';
import { withoutMarks } from '@evalfarm/suites/driver';
import { withoutReasoning } from '@evalfarm/suites/reasoning';
import type { ContainerCalls, GradingRequest, SeenOutputs } from './messages.ts';

export type CallContainer = <Method extends keyof ContainerCalls>(
  method: Method,
  ...args: Parameters<ContainerCalls[Method]>
) => ReturnType<ContainerCalls[Method]>;

const STATUSES_WITHOUT_BODY = [204, 205, 304];
const KEPT_OUTPUTS = 3;

/** The stored answer keeps its reasoning. That is removed here, so that a regrade of an old run removes it too. */
function answerOf({ answer, trace }: GradingRequest['outputs']): string {
  const plain = withoutReasoning(answer);
  const last = trace.findLast(({ text }) => text.trim());
  if (plain || last?.text !== answer) return plain;
  // A turn with nothing but reasoning has no text, just as when the provider sends the reasoning apart.
  const texts = trace.filter(({ step }) => step === last.step).map(({ text }) => withoutReasoning(text));
  return texts.findLast((text) => text.trim()) ?? '';
}

/**
 * Makes the context for one check. `recentOutput` returns the last few outputs that the check read, to show beside a
 * failure. The last one alone is not enough, since it may be the expected value and not the agent's.
 */
export function createContext(
  outputs: GradingRequest['outputs'],
  call: CallContainer,
): { context: CheckContext; seen: SeenOutputs; recentOutput(): string } {
  const seen: SeenOutputs = {};
  let recent: string[] = [];
  const remember = (output: string): string => {
    recent = [...recent, output.trim()].slice(-KEPT_OUTPUTS);
    return output;
  };
  const context: CheckContext = {
    ...outputs,
    get stdout() {
      seen.stdout = outputs.stdout;
      return outputs.stdout;
    },
    get answer() {
      seen.answer ??= answerOf(outputs);
      return seen.answer;
    },

    async exec(command, options) {
      const result = await call('exec', command, options);
      remember(withoutMarks(result.stdout));
      return result;
    },

    read: async (path) => remember(await call('read', path)),

    write: (path, text) => call('write', path, text),

    async start(command, options) {
      const id = await call('start', command, options);
      return { stop: () => call('stop', id) };
    },

    async fetch(url, init) {
      const request = new Request(url, init);
      const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
      const reply = await call('fetch', request.url, request.method, { headers: [...request.headers], body });
      remember(new TextDecoder().decode(reply.body));
      return new Response(STATUSES_WITHOUT_BODY.includes(reply.status) ? null : reply.body, reply);
    },
  };
  const recentOutput = (): string => [seen.stdout?.trim() || seen.answer?.trim(), ...recent].filter(Boolean).join('\n');
  return { context, seen, recentOutput };
}
