import { clip, Fault, formatBytes, MAX, messageOf, type ProtocolName, type ToolCall } from '@evalfarm/shared';
import type { AssistantModelMessage, ModelMessage, ToolSet } from 'ai';
import type { ModelAccess } from '../gateway/model-access.ts';
import { parseErrorBody } from '../gateway/provider-errors.ts';
import type { CreateClient, MendStream, ProtocolClient } from '../protocols/client.ts';
import { gatewayFetch } from './gateway-fetch.ts';

export interface ToolDefinition {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

export interface ChatOptions extends ModelAccess {
  system?: string;
  tools?: ToolDefinition[];
  /** A JSON Schema for the reply's text. It is left out for a provider that refuses it. */
  replySchema?: object;
  /** No prompt follows the first. Without tools, the reply then need not be kept, and is read with far less CPU. */
  hasOnePrompt?: boolean;
}

export interface ChatReply {
  text: string;
  calls: ToolCall[];
  /** The provider could not parse the tool call that the model wrote, and has dropped it. */
  hasMalformedCall: boolean;
}

/** The gateway answered a call with an error. It has recorded whose fault that is. */
export class CallFailed extends Error {}

/** The model wrote a reply that the conversation cannot go on from. */
export class UnusableReply extends CallFailed {}

/** Local servers parse the model's text into tool calls themselves, and fail the whole call if they cannot. */
const UNPARSED_CALL = /pars(e|ing) tool call/i;
/** The SDK's JSON parser stops at deep nesting, and at keys such as "__proto__". */
const UNUSABLE_ARGUMENTS = /(Maximum call stack size exceeded|Object contains forbidden prototype property)/;

type Sdk = typeof import('ai');

// The SDK takes a tenth of a second to load, which a command that calls no model should not pay.
const CLIENTS: Record<ProtocolName, () => Promise<{ createClient: CreateClient; mendStream?: MendStream }>> = {
  'anthropic-messages': () => import('../protocols/anthropic-messages/client.ts'),
  'openai-chat': () => import('../protocols/openai-chat/client.ts'),
  'openai-responses': () => import('../protocols/openai-responses/client.ts'),
  gemini: () => import('../protocols/gemini/client.ts'),
};

/** A conversation with a model, on the AI SDK and through a gateway, in the provider's preferred protocol. */
export class Chat {
  private readonly messages: ModelMessage[] = [];
  private readonly tools: ToolSet;
  private replySchema: object | undefined;
  private resultBytes = 0;
  private unanswered: ToolCall[] = [];

  private constructor(
    private readonly sdk: Sdk,
    private readonly client: ProtocolClient,
    private readonly options: ChatOptions,
  ) {
    this.replySchema = options.replySchema;
    this.tools = Object.fromEntries(
      (options.tools ?? []).map(({ name, description, parameters }) => [
        name,
        { description, inputSchema: sdk.jsonSchema(parameters), ...client.toolOptions },
      ]),
    );
  }

  static async start(options: ChatOptions): Promise<Chat> {
    const { gateway, route, settings, tools } = options;
    const [sdk, { createClient, mendStream }] = await Promise.all([
      import('ai'),
      CLIENTS[route.provider.protocols[0] as ProtocolName](),
    ]);
    // The SDK would print its warnings into the worker's log, which is JSON.
    globalThis.AI_SDK_LOG_WARNINGS ??= false;
    const connection = { baseURL: 'http://gateway/v1', apiKey: 'none', fetch: gatewayFetch(gateway, mendStream) };
    return new Chat(sdk, createClient({ route, settings, connection, continues: tools !== undefined }), options);
  }

  addPrompt(text: string): void {
    // Providers refuse a conversation in which a tool call has no result.
    for (const call of this.unanswered) this.addResult(call, 'Error: stopped before this call ended');
    this.messages.push({ role: 'user', content: text });
  }

  addResult(call: ToolCall, text: string): void {
    // The gateway would refuse such a request too, but only after it had been built.
    this.resultBytes += Buffer.byteLength(JSON.stringify(text));
    if (this.resultBytes > MAX.modelMessageBytes)
      throw new UnusableReply(`the results of the model's tool calls are over ${formatBytes(MAX.modelMessageBytes)}`);
    const output = { type: 'text' as const, value: text };
    const result = { type: 'tool-result' as const, toolCallId: call.id, toolName: call.name, output };
    const last = this.messages.at(-1);
    if (last?.role === 'tool') last.content.push(result);
    else this.messages.push({ role: 'tool', content: [result] });
    this.unanswered = this.unanswered.filter((other) => other !== call);
  }

  /** Gets the model's next reply, and adds it to the conversation. The gateway does all waiting and retrying. */
  async reply(signal: AbortSignal): Promise<ChatReply> {
    const { hasOnePrompt, tools } = this.options;
    for (;;) {
      try {
        return await (hasOnePrompt && !tools ? this.callForText(signal) : this.callModel(signal));
      } catch (error) {
        signal.throwIfAborted();
        const failure = this.options.gateway.lastFailure;
        if (failure?.kind === 'bad-request' && UNPARSED_CALL.test(failure.message)) {
          this.messages.push(resendable(undefined));
          return { text: '', calls: [], hasMalformedCall: true };
        }
        const isHttpError = this.sdk.APICallError.isInstance(error) && error.statusCode !== 200;
        if (isHttpError && this.adaptTo(parseErrorBody(error.responseBody ?? '').message)) continue;
        if (isHttpError) throw new CallFailed(`the model call failed with HTTP ${error.statusCode}: ${error.message}`);
        throw failure ? new CallFailed(failure.message) : this.unreadable(error);
      }
    }
  }

  private async callModel(abortSignal: AbortSignal): Promise<ChatReply> {
    const { sdk, client, tools, replySchema } = this;
    const result = sdk.streamText({
      ...client.request(this.messages),
      model: client.model,
      system: this.options.system,
      tools,
      // By default the SDK parses the text so far after each token, in quadratic time.
      output: replySchema && {
        ...sdk.Output.object({ schema: sdk.jsonSchema(replySchema) }),
        parsePartialOutput: async () => undefined,
      },
      maxRetries: 0,
      abortSignal,
      onError() {},
    });
    for await (const part of result.fullStream) if (part.type === 'error') throw part.error;
    const [step] = await result.steps;
    if (!step) throw new Error('it is empty');

    const reply = resendable(step.response.messages.find((message) => message.role === 'assistant'));
    this.messages.push(client.toReplay?.(reply, step.providerMetadata) ?? reply);
    const calls = step.toolCalls.map(({ toolCallId, toolName, input }) => ({
      id: toolCallId,
      name: toolName,
      arguments: input,
    }));
    this.unanswered = calls;
    return this.replyOf(step.text, calls);
  }

  /** Calls the SDK's provider itself, since `streamText` passes each token through a dozen more streams. */
  private async callForText(abortSignal: AbortSignal): Promise<ChatReply> {
    const { client, replySchema, options } = this;
    const { messages, ...settings } = client.request(this.messages);
    const system = options.system === undefined ? [] : [{ role: 'system' as const, content: options.system }];
    const { stream } = await client.model.doStream({
      ...settings,
      prompt: [...system, { role: 'user', content: [{ type: 'text', text: messages[0]?.content as string }] }],
      responseFormat: replySchema && { type: 'json', schema: replySchema },
      abortSignal,
    });
    let [text, hasFinished] = ['', false];
    for await (const part of stream) {
      abortSignal.throwIfAborted();
      if (part.type === 'error') throw part.error;
      if (part.type === 'text-delta') text += part.delta;
      hasFinished ||= part.type === 'finish';
    }
    if (!text && !hasFinished) throw new Error('it is empty');
    return this.replyOf(text, []);
  }

  private replyOf(text: string, calls: ToolCall[]): ChatReply {
    // The gateway knows the words of the providers behind a router, which the SDK does not.
    const { stop_reason, finishReason } = this.options.recorder.calls().turns.at(-1) ?? {};
    const hasMalformedCall = finishReason === 'MALFORMED_FUNCTION_CALL';
    // A call in a reply that a safety filter cut off may be half written.
    return { text, calls: stop_reason === 'refusal' ? [] : calls, hasMalformedCall };
  }

  private adaptTo(error: string): boolean {
    if (this.client.adaptTo?.(error)) return true;
    const hadSchema = this.replySchema !== undefined;
    this.replySchema = undefined;
    return hadSchema;
  }

  private unreadable(error: unknown): Error {
    const text = error instanceof Error ? messageOf(error) : JSON.stringify(error);
    const [, flaw] = UNUSABLE_ARGUMENTS.exec(text.slice(-200)) ?? [];
    if (flaw) return new UnusableReply(`the arguments of the model's tool call cannot be handled: ${flaw}`);
    return new Fault(
      'provider',
      `${this.options.route.provider.name} sent a reply that cannot be read: ${clip(text, 500)}`,
      true,
    );
  }
}

/** Providers refuse a history with blank text, an empty message, or tool arguments that are not an object. */
function resendable(message: AssistantModelMessage | undefined): AssistantModelMessage {
  const parts = (Array.isArray(message?.content) ? message.content : [])
    .filter((part) => part.type !== 'text' || part.text.trim())
    .map((part) => (part.type === 'tool-call' && part.input?.constructor !== Object ? { ...part, input: {} } : part));
  const saysSomething = parts.some(({ type }) => type !== 'reasoning');
  return { role: 'assistant', content: saysSomething ? parts : [...parts, { type: 'text', text: '(no reply)' }] };
}
