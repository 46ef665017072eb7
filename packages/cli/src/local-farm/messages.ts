import type { FarmAddress } from '@evalfarm/shared';

/** The one message to the farm's process. */
export interface FarmSettings {
  workerId: string;
  configFolder: string;
  slots: number | undefined;
}

export type FromFarm = { type: 'ready'; address: FarmAddress } | { type: 'refused'; message: string };
