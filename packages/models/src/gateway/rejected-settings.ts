import type { ModelSettings } from '@evalfarm/shared';
import type { RequestBody } from '../protocols/protocol.ts';
import { type ProviderError, parseErrorBody } from './provider-errors.ts';
import { type CallTraits, standsAlone } from './side-calls.ts';

type Setting = keyof ModelSettings;

/** The fields of a request that carry settings, by the protocol's own names. */
export type SentSettings = Record<string, unknown>;

/** For each setting, the fields that carry it in any protocol, and the words by which errors name it. */
const SETTINGS: Record<Setting, { fields: string[]; words: RegExp }> = {
  maxTokens: {
    fields: ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'maxOutputTokens'],
    words: /max_?(completion_|output_?|new_)?tokens|maximum tokens you requested/i,
  },
  temperature: { fields: ['temperature'], words: /temperature/i },
  topP: { fields: ['top_p', 'topP'], words: /\btop_?p\b/i },
  reasoningEffort: {
    fields: ['reasoning_effort', 'reasoning', 'thinking', 'output_config', 'thinkingConfig'],
    words: /effort|thinking|reasoning|\bbudget\b/i,
  },
};

/** An error about the conversation or the tools may quote any word, such as that of a `thinking` block. */
const ABOUT_CONTENT = /\b(messages|input|contents|tools)(\[\d|\.\d)|signature|reasoning_(content|details)|\bitem\b/i;
/** OpenAI's newest models reason unless told not to, so they reject tools on chat even where no effort was sent. */
const TOOLS_WITH_REASONING = /^Function tools with reasoning/;
const CONTEXT_TOKENS = /maximum context length (?:is|of) (\d+)|\d \+ \d+ > (\d+)|Limit (\d+), Requested/;
const PROMPT_TOKENS = /(\d+) (?:in the messages|of text input|input tokens|tokens from the input|\+ \d+ >)/;
/** An output limit up to this share of the context is reasonable. If the prompt then has no room, it is too long. */
const REASONABLE_OUTPUT_SHARE = 1 / 4;
const BYTES_PER_TOKEN = 4;

export function sentSettings(request: RequestBody): SentSettings {
  const { generationConfig } = request;
  const all: RequestBody = { ...request, ...(typeof generationConfig === 'object' ? generationConfig : {}) };
  const fields = Object.values(SETTINGS).flatMap((setting) => setting.fields);
  return Object.fromEntries(fields.flatMap((field) => (all[field] == null ? [] : [[field, all[field]]])));
}

/** Tells which setting an error is about, and whether the agent brought it on itself. */
export class RejectedSettings {
  /** The settings of the answered calls, as JSON. */
  private readonly accepted = new Set<string>();
  private hasAcceptedTurn = false;

  constructor(private readonly targetSettings: ModelSettings) {}

  noteAccepted(sent: SentSettings, traits: CallTraits): void {
    this.accepted.add(JSON.stringify(sent));
    this.hasAcceptedTurn ||= !standsAlone(traits);
  }

  find(
    error: ProviderError,
    sent: SentSettings,
    traits: CallTraits,
    requestBytes: number,
  ): { message: string; isSetUpAtFault: boolean } | undefined {
    const setting = traits.isSideModel ? undefined : blamedSetting(error, sent, requestBytes);
    if (!setting) return undefined;
    // An agent that changes settings which worked is to blame, or it could turn any zero into an error. A request for a
    // title shows nothing about the settings of a call with tools.
    const hasWorked = this.hasAcceptedTurn || (this.accepted.size > 0 && !traits.offersTools);
    const isSetUpAtFault = !hasWorked || this.accepted.has(JSON.stringify(sent));
    return { message: `the model rejects ${this.describe(setting, sent)}`, isSetUpAtFault };
  }

  private describe(setting: Setting, sent: SentSettings): string {
    const value = this.targetSettings[setting];
    if (value !== undefined) return `the setting ${setting}=${value}`;
    const field = fieldOf(setting, sent);
    if (!field) return `tools with its default ${setting}`;
    return `the agent's own ${field}=${JSON.stringify(sent[field]).slice(0, 100)} (the setting ${setting})`;
  }
}

function fieldOf(setting: Setting, sent: SentSettings): string | undefined {
  return SETTINGS[setting].fields.find((field) => field in sent);
}

function blamedSetting({ kind, body }: ProviderError, sent: SentSettings, requestBytes: number): Setting | undefined {
  const { message, param } = parseErrorBody(body);
  const text = `${param} ${message.slice(0, 400)}`;
  if (kind === 'too-long') return isOutputLimitAtFault(text, sent, requestBytes) ? 'maxTokens' : undefined;
  if (kind !== 'bad-request' || ABOUT_CONTENT.test(text)) return undefined;
  if (TOOLS_WITH_REASONING.test(message)) return 'reasoningEffort';
  // An error may name several, as in "temperature may only be 1 when thinking is enabled". The first is its subject.
  const named = (Object.keys(SETTINGS) as Setting[])
    .map((setting) => ({ setting, index: text.search(SETTINGS[setting].words) }))
    .filter(({ setting, index }) => index >= 0 && fieldOf(setting, sent));
  return named.sort((a, b) => a.index - b.index)[0]?.setting;
}

/** Many servers count the output limit against the context, and word the error as if the prompt were too long. */
function isOutputLimitAtFault(text: string, sent: SentSettings, requestBytes: number): boolean {
  const limit = Number(sent[fieldOf('maxTokens', sent) ?? '']);
  if (!limit) return false;
  const contextTokens = Number(CONTEXT_TOKENS.exec(text)?.slice(1).find(Boolean));
  if (!contextTokens) return SETTINGS.maxTokens.words.test(text.slice(0, 30));
  const promptTokens = Number(PROMPT_TOKENS.exec(text)?.[1] ?? requestBytes / BYTES_PER_TOKEN);
  const isCounted = limit >= contextTokens || new RegExp(`\\b${limit}\\b`).test(text);
  return isCounted && promptTokens < contextTokens && limit > contextTokens * REASONABLE_OUTPUT_SHARE;
}
