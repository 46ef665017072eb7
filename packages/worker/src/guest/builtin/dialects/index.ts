import type { ProtocolName } from '@evalfarm/shared';
import { anthropic } from './anthropic-messages.ts';
import type { Dialect } from './dialect.ts';
import { gemini } from './gemini.ts';
import { chat } from './openai-chat.ts';
import { responses } from './openai-responses.ts';

export const DIALECTS: Record<ProtocolName, Dialect> = {
  'anthropic-messages': anthropic,
  'openai-chat': chat,
  'openai-responses': responses,
  gemini,
};
