import { digestOf } from '@evalfarm/shared';
import type { Provider } from '../providers.ts';

/** Whether each field can change who answers, or what they are sent. A new field does not compile until it is listed. */
const DECIDES_REPLY: Record<keyof Provider, boolean> = {
  baseUrl: true,
  chatPath: true,
  protocols: true,
  cloud: true,
  region: true,
  project: true,
  apiVersion: true,
  headers: true,
  query: true,
  paths: true,
  name: false,
  apiKeyEnv: false,
  credentials: false,
  scope: false,
  vendor: false,
  rpm: false,
  tpm: false,
  concurrency: false,
};

/** It covers the names of the variables in headers and queries, and not their values, which may be keys. */
export function endpointHashOf(provider: Provider): string {
  return digestOf(
    Object.fromEntries(Object.entries(provider).filter(([name]) => DECIDES_REPLY[name as keyof Provider])),
  );
}
