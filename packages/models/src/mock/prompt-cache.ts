import { createHash } from 'node:crypto';
import type { MockUsage } from './script.ts';

/** A request as the provider's cache sees it. */
export interface Prompt {
  /** The tools, the system prompt and the parts of the messages, in that order. */
  blocks: unknown[];
  /** The indexes of the blocks up to which it asks to be cached. With `automatic`, the provider caches all of it. */
  breakpoints: number[] | 'automatic';
}

const CHARS_PER_TOKEN = 4;
const MIN_TOKENS = 1024;
/** How many blocks, from a breakpoint backwards, Anthropic searches for an earlier entry. */
const LOOKBACK_BLOCKS = 20;
const AUTOMATIC_STEP_TOKENS = 128;
const MARKERS = ['cache_control', 'prompt_cache_breakpoint'];

/** Markers move from call to call, and are not part of the prompt. */
function withoutMarkers(block: unknown): unknown {
  return JSON.parse(JSON.stringify(block, (key, value) => (MARKERS.includes(key) ? undefined : value)));
}

export function countTokens(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN);
}

export function tokensOf({ blocks }: Prompt): number {
  return blocks.reduce<number>((sum, block) => sum + countTokens(withoutMarkers(block)), 0);
}

/** A block for each part of a message. Content that is a string counts as one text part. */
export function blocksOfMessage({ content, ...others }: { content?: unknown }): object[] {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : Array.isArray(content) ? content : [];
  return parts.length > 0 ? parts.map((part) => ({ message: others, ...part })) : [others];
}

export function indexesWith(marker: string, blocks: unknown[]): number[] {
  return blocks.flatMap((block, index) => ((block as Record<string, unknown>)[marker] ? index : []));
}

/** A provider's prompt cache. Its entries never expire. */
export class PromptCache {
  private readonly entries = new Set<string>();

  /** Reads the longest prefix that is cached, and writes what the prompt asks for. */
  use(
    model: string,
    { blocks, breakpoints }: Prompt,
    minTokens = MIN_TOKENS,
  ): Pick<MockUsage, 'cached' | 'cacheWrite'> {
    const hash = createHash('sha256').update(model);
    let tokens = 0;
    const prefixes = blocks
      .map(withoutMarkers)
      .map((block, index) => {
        tokens += countTokens(block);
        return { index, tokens, key: hash.update(JSON.stringify(block)).copy().digest('base64') };
      })
      .filter((prefix) => prefix.tokens >= minTokens);
    const isWithin = (distance: number, index: number): boolean =>
      breakpoints === 'automatic' || breakpoints.some((at) => index <= at && at - index < distance);

    const hit = prefixes.findLast(({ index, key }) => this.entries.has(key) && isWithin(LOOKBACK_BLOCKS, index));
    const cached = hit?.tokens ?? 0;
    const written = prefixes.filter(({ index }) => isWithin(1, index));
    for (const { key } of written) this.entries.add(key);
    if (breakpoints === 'automatic') return { cached: cached - (cached % AUTOMATIC_STEP_TOKENS) };
    return { cached, cacheWrite: (written.at(-1)?.tokens ?? 0) - cached };
  }
}
