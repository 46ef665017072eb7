import * as z from 'zod';

const MAX_URL_CHARS = 2048;

function isWebhookUrl(text: string): boolean {
  return text.length <= MAX_URL_CHARS && /^https?:\/\/\S+$/i.test(text) && URL.canParse(text);
}

/** The URL of --notify. It is a secret, so the error is built with `input: null`, which never echoes it. */
export const webhookUrlSchema = z.string().superRefine((text, context) => {
  const message = `expected an http:// or https:// URL of at most ${MAX_URL_CHARS} characters`;
  if (!isWebhookUrl(text)) context.addIssue({ code: 'custom', input: null, message });
});
