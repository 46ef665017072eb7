// Artifacts: the paths that a step's work is collected from, for the user and for a separate verifier.
import * as z from 'zod';

export const artifactSchema = z.object({
  /** An absolute path, where it is read, and where a separate verifier finds it. */
  source: z.string(),
  /** Its path in the stored archive. If that overlaps an earlier artifact's, it is not read. */
  destination: z.string(),
  /** For a folder: patterns as tar's --exclude takes them. */
  exclude: z.array(z.string()).optional(),
  /** Default: the agent's container. */
  service: z.string().optional(),
});
export type Artifact = z.infer<typeof artifactSchema>;

/** A command that runs after the agent, to put state such as a database's into a file that is an artifact. */
export const collectCommandSchema = z.object({
  command: z.string(),
  timeoutMs: z.number(),
  /** Default: the image's own. */
  user: z.string().optional(),
  service: z.string().optional(),
});
export type CollectCommand = z.infer<typeof collectCommandSchema>;
