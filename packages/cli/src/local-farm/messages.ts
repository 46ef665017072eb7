import type { FarmAddress } from '@evalfarm/shared';

/** The farm process's one argument, as JSON. */
export interface FarmSettings {
  workerId: string;
  configFolder: string;
  slots: number | undefined;
}

export type FromFarm = { type: 'ready'; address: FarmAddress } | { type: 'refused'; message: string };
