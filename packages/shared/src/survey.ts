import * as z from 'zod';
import { responderSchema } from './conditions.ts';
import { settingsSchema } from './model.ts';

/** What a scheduler asks all its workers before it reuses trials. */
export const surveySchema = z.object({
  images: z.array(z.string()),
  models: z.array(responderSchema.pick({ model: true, protocol: true }).extend({ settings: settingsSchema })),
});
export type Survey = z.infer<typeof surveySchema>;

/** The conditions that a trial would have on one worker today. */
export const surveyReplySchema = z.object({
  scoringVersion: z.int(),
  agentVersions: z.record(z.string(), z.string()),
  platform: z.string(),
  cpus: z.number(),
  /** For each image that it has or could pull, all that `Conditions` may have recorded for it. */
  images: z.record(z.string(), z.array(z.string())),
  responders: z.array(responderSchema),
  /** Why it could not call a model. */
  failures: z.array(z.object({ model: z.string(), message: z.string() })),
});
export type SurveyReply = z.infer<typeof surveyReplySchema>;

/** The field of a survey's hash in Redis that holds the questions. The others are the workers' replies, by their ids. */
export const SURVEY_FIELD = '?';
/** A worker replies with what it knows after this long. */
export const SURVEY_MS = 75_000;
