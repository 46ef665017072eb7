import type { ToolCall } from '@evalfarm/shared';
import type { Tool } from '../tools.ts';

export interface Conversation {
  model: string;
  system: string;
  tools: Tool[];
  /** In the dialect's own shape. */
  messages: object[];
}

/** How the built-in agent speaks one protocol. */
export interface Dialect {
  path(model: string): string;
  headers?: Record<string, string>;
  request(conversation: Conversation): object;
  assemble(events: unknown[]): unknown;
  read(reply: unknown): { messages: object[]; text: string; calls: ToolCall[] };
  prompt(text: string): object;
  results(results: (ToolCall & { text: string })[]): object[];
}
