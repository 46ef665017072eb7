/** The relay's one argument, as JSON. */
export interface RelayConfig {
  /** A name, uid or uid:gid. */
  user: string;
  workdir: string;
  /** Whether to make the user the owner of the files that the image has in `workdir`. */
  ownsWorkdir: boolean;
  /** The image's own variables. Commands get them; the relay does not. */
  env: Record<string, string>;
  maxOutputBytes: number;
  /** The most that a test's own archive may hold. */
  maxPutBytes: number;
  diskBytes: number;
  /** More changed files than this count as passing the disk limit. */
  maxChanges: number;
  /** The image's own files in the workspace are stored with a trial if they are no more than this. */
  storedImage: { files: number; bytes: number };
}

export interface ExecRequest {
  command: string;
  env?: Record<string, string>;
  stdin?: string;
  timeoutMs?: number;
  /** How much to keep of stdout, and of stderr. Overrides the container's limit. */
  maxOutputBytes?: number;
  /** Overrides the container's user. */
  user?: string;
  /** A name by which /kill can end it. */
  id?: string;
}

export interface SwitchUserRequest {
  user: string;
  /** The paths in the home folder that the new user gets from the old one. */
  state: string[];
}

export interface McpRequest {
  socket: string;
  command: string;
  env: Record<string, string>;
}

/** The variable that holds the JSON of an HttpBridgeConfig. Unlike an argument, the agent cannot read it. */
export const HTTP_BRIDGE_VARIABLE = 'EVALFARM_HTTP_BRIDGE';

export interface HttpBridgeConfig {
  url: string;
  transport: 'streamable-http' | 'sse';
  headers: Record<string, string>;
  /** How long to wait for a server that does not listen yet. */
  startTimeoutMs: number;
}

export interface StopReport {
  processes: number;
  /** So far, whether the container or its whole host ran out of memory. */
  oomKills: number;
  reachedMemoryLimit: boolean;
  /** How often the container has hit its limit of processes so far. */
  refusedForks: number;
  isHostDiskFull: boolean;
}

/** What the image has in the workspace. */
export interface ImageReport {
  count: number;
  bytes: number;
  isSmall: boolean;
  /** A hash of the names, modes and sizes. */
  listing: string;
  newestDateMs: number;
}

export interface RestoreOptions {
  maxBytes: number;
  /** Empties the workspace first. */
  clears?: boolean;
  /** The archive is the agent's work, whose links must not come to lead to hidden files. */
  isAgents?: boolean;
  /** Replies with the files that the archive replaces or deletes. */
  sendsOriginals?: boolean;
  /** The date for files that have none. */
  dateMs?: number;
  shift?: DateShift;
}

/** Makes the dates from `fromMs` on later by `byMs`. */
export interface DateShift {
  fromMs: number;
  byMs: number;
}

export function shiftDate(dateMs: number, shift?: DateShift): number {
  return shift && dateMs >= shift.fromMs ? dateMs + shift.byMs : dateMs;
}

export interface SnapshotReport {
  count: number;
  /** The first few paths that were left out, with the cause. */
  omitted: string[];
  omittedCount: number;
  isOverDiskLimit: boolean;
}

/** The error code for a file that the relay will not read or write, such as one that is too large. */
export const BAD_FILE = 'BAD_FILE';

/** The header that carries a streamed reply's details, as URI-encoded JSON. */
export const DETAILS_HEADER = 'x-details';
export const WINDOW_BYTES = 1024 * 1024;
export const HEARTBEAT_MS = 5000;
/** The relay exits after missing this many heartbeats, so that a frozen worker's containers do not keep running. */
export const MISSED_HEARTBEATS = 12;
export const MAX_TUNNELS = 128;
