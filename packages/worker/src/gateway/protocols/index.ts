import type { ProtocolName } from '@evalfarm/shared';
import { anthropicMessages } from './anthropic-messages.ts';
import { openaiChat } from './openai-chat.ts';
import type { Protocol } from './protocol.ts';

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  'anthropic-messages': anthropicMessages,
  'openai-chat': openaiChat,
};

export function protocolOfPath(pathname: string): ProtocolName | undefined {
  return (Object.keys(PROTOCOLS) as ProtocolName[]).find((name) => PROTOCOLS[name].path.test(pathname));
}
