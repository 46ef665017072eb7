export const DEFAULT_STORE = '.evalfarm/store';

export const DEFAULT_PATIENCE = '30m';

export const DEFAULT_LISTEN = '127.0.0.1:7878';

export const DEFAULT_VIEW_LISTEN = '127.0.0.1:7877';

export interface CommonOptions {
  json?: boolean;
  store: string;
}

export interface Selection {
  test?: string[];
  tag?: string[];
}

export interface Permissions {
  allowNetwork?: boolean;
  keepProcesses?: boolean;
}

export interface ServerOptions {
  server?: string;
  detach?: boolean;
}

export interface GateOptions {
  minScore?: number;
  baseline?: string;
}

export interface RedisOptions {
  redis?: string;
  prefix?: string;
}

export interface SweepOptions extends RedisOptions {
  concurrency?: number;
  patience?: string;
  /** Where the worker reads evalfarm.yaml. Default: the working folder. */
  configFolder?: string;
}
