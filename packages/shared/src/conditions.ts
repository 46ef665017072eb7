// The inputs of a trial that no plan has, since they belong to a worker: its images, and who answers for a model's name.
import * as z from 'zod';
import { protocolSchema } from './adapter.ts';

/** Raise it with any change to the worker that can move a score, so that older trials are no longer reused. */
export const SCORING_VERSION = 1;

/** Stands for the default image among the names of images. */
export const DEFAULT_IMAGE = '(default)';

/** Who answered a call. */
export const responderSchema = z.object({
  /** provider/name, as it was asked for. */
  model: z.string(),
  protocol: protocolSchema,
  /** A hash of the provider's URL, headers and the like. */
  endpoint: z.string(),
  /** The model's id as the provider returned it. Null if the reply had none. */
  id: z.string().nullable(),
  /** It was the mock provider. */
  scripted: z.boolean(),
});
export type Responder = z.infer<typeof responderSchema>;

/** What an attempt's agent, or its checks, ran with. */
export const conditionsSchema = z.object({
  scoringVersion: z.int(),
  platform: z.string(),
  /** As many as the test asked for, or as the engine had. */
  cpus: z.number(),
  /** By each image's name on the engine: its digest in a registry or, without one, its id. */
  images: z.record(z.string(), z.string()),
  responders: z.array(responderSchema),
});
export type Conditions = z.infer<typeof conditionsSchema>;

/** The id that the provider returned for this model, and not for a side model. */
export function modelIdOf(conditions: Conditions | undefined, model: string | null): string | undefined {
  const asked = model?.split('?')[0];
  return conditions?.responders.find((one) => one.model === asked && one.id)?.id ?? undefined;
}
