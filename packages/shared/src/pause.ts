import * as z from 'zod';

/** Why no worker calls a model, apart from one probe now and then. */
export const pauseSchema = z.object({
  /** `rejected` is about the key or the model's name, which waiting does not mend. */
  kind: z.enum(['rejected', 'quota', 'outage']),
  message: z.string(),
  since: z.number(),
  hasAnswered: z.boolean(),
});
export type Pause = z.infer<typeof pauseSchema>;
