import * as z from 'zod';
import { commandText } from './limits.ts';

export const protocolSchema = z.enum(['anthropic-messages', 'openai-chat', 'openai-responses', 'gemini']);
export type ProtocolName = z.infer<typeof protocolSchema>;

export const protocolsInput = z
  .array(z.preprocess((name) => (name === 'anthropic' ? 'anthropic-messages' : name), protocolSchema))
  .min(1);

const homePath = z
  .string()
  .regex(/^(?!\/|(.*\/)?\.\.\/).*\.(json|toml)$/, 'expected the path of a .json or .toml file inside the home folder');

const homeFile = z
  .string()
  .regex(/^(?![/~]|(.*\/)?\.\.(\/|$)).*[^/]$/, 'expected the path of a file inside the home folder');

export const plainName = z.string().regex(/^\w[\w.-]*$/, 'expected a name of letters, digits, ".", "_" and "-"');

/** How to run an agent that is a command, as a job has it. */
export const adapterSchema = z.strictObject({
  /** The agent's package, installed into a read-only volume. Its programs are in $EVALFARM_AGENT_BIN. */
  package: z
    .string()
    .regex(/^(npm:(@\w[\w.-]*\/)?\w[\w.-]*|pypi:\w[\w.-]*(\[[\w,-]+\])?)$/, 'expected npm:<name> or pypi:<name>')
    .optional(),
  version: z
    .string()
    .regex(/^\w[\w.+!-]*$/, 'expected a version, such as "1.2.3"')
    .optional(),
  files: z.string().optional(),
  install: commandText.optional(),
  /** The protocols that the agent speaks, in order of preference. Default: whichever the provider speaks. */
  protocols: protocolsInput.optional(),
  /** The agent requests another model name than it was given. Its calls with tools still go to the trial's model. */
  renamesModel: z.boolean().optional(),
  env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).optional(),
  /** Settings files, by their path in the home folder. */
  home: z.record(homePath, z.record(z.string(), z.json())).optional(),
  command: commandText,
  /** The command for each prompt after the first. Default: `command`. */
  resume: commandText.optional(),
  /** Added to the agent's own instructions. The command gets them as $EVALFARM_INSTRUCTIONS. */
  instructions: commandText.optional(),
  /** Where in the home folder they are written too. */
  instructionsFile: homeFile.optional(),
});

const formSchema = adapterSchema.pick({ env: true, home: true, command: true, resume: true }).partial();

/** An adapter as it is written, in the config or in agents/. */
const writtenAdapterSchema = adapterSchema.omit({ instructionsFile: true }).extend({
  /**
   * What to add to the other fields when there are `instructions`. Like `byProtocol`, no job has it, so an agent without
   * instructions has the definition that it would have without this field.
   */
  withInstructions: formSchema.extend({ file: homeFile.optional() }).optional(),
  /**
   * What to add to the fields above for each protocol that the agent speaks. It is applied when a run is planned, so
   * no job has this field.
   */
  byProtocol: z
    .partialRecord(
      protocolSchema,
      formSchema.extend({
        /** What to add in turn for the provider of that name. */
        byProvider: z.record(z.string(), formSchema).optional(),
      }),
    )
    .optional(),
});
export type WrittenAdapter = z.infer<typeof writtenAdapterSchema>;

/** An entry under `agents`: an adapter, changes to a shipped one, or a variant, which extends any other agent. */
export const agentEntrySchema = z.strictObject({
  extends: z.string().min(1).optional(),
  ...writtenAdapterSchema.partial({ command: true }).shape,
});
export type AgentEntry = z.infer<typeof agentEntrySchema>;

export const agentEntriesSchema = z.record(plainName, agentEntrySchema);
