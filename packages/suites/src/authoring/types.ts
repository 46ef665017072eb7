// Not the whole package, whose types would make a user's suite need those of Node, Redis and pino.
import type { Turn } from '@evalfarm/shared/trace';

export type { Turn };

export interface ExecResult {
  stdout: string;
  stderr: string;
  /** 128 plus the signal's number if one killed it, and 124 after a timeout. */
  exitCode: number;
  timedOut: boolean;
}

export interface ExecOptions {
  stdin?: string;
  env?: Record<string, string>;
  /** Default: the test's `checkTimeout`. */
  timeoutMs?: number;
}

export interface StartedProcess {
  /** Kills the process and its children, and returns what it printed. */
  stop(): Promise<ExecResult>;
}

/** What a check can see and do. Paths and commands are inside the grading container, from /workspace. */
export interface CheckContext {
  /** The stdout, stderr and exit code of the test's `run` command. Without one, they are empty and 0. */
  stdout: string;
  stderr: string;
  exitCode: number;
  /** The model's last text in this step, without any reasoning. From an agent that called no model, its stdout. */
  answer: string;
  /** Every turn so far. */
  trace: Turn[];
  /** In a step that `usesReference`: the workspace's text files as the reference solution leaves them. */
  referenceFiles?: Record<string, string>;
  exec(command: string, options?: ExecOptions): Promise<ExecResult>;
  /** The text of a file. Throws if there is none. */
  read(path: string): Promise<string>;
  /** Writes a file, and its folders, in place of whatever is there. */
  write(path: string, text: string): Promise<void>;
  /** Starts a server, which runs until grading ends or the same command is started again. */
  start(command: string, options?: Pick<ExecOptions, 'env'>): Promise<StartedProcess>;
  /** An HTTP request to the container's localhost, or to a service. Waits for a started server to open its port. */
  fetch(url: string, init?: RequestInit): Promise<Response>;
}

export type Verdict = boolean | number | { score: number | boolean; reason?: string };
export type CheckFunction = (context: CheckContext) => Verdict | Promise<Verdict>;
/** Gives several named results from one piece of work. They share the group's weight equally. */
export type CheckGroup = (context: CheckContext) => Record<string, Verdict> | Promise<Record<string, Verdict>>;

/** The default weight is 1. Weight 0 is a guard: it earns nothing, and failing it scores the trial 0. */
export type Check = CheckFunction | (CheckSettings & ({ check: CheckFunction } | { group: CheckGroup } | JudgedCheck));

/** A check that the model of `--judge` decides. Its criteria share its weight equally. */
export interface JudgedCheck {
  /** A list of criteria, or a text in which each item of a list is one. */
  rubric: string | string[];
  /** What the judge reads. Default: the answer. */
  text?: (context: CheckContext) => string | Promise<string>;
}

interface CheckSettings {
  weight?: number;
  /** Hidden or starting files that the check needs. They are restored for grading, and a missing one is an error. */
  needs?: string[];
  /** The check calls `generated` with the reference as its oracle. One that is that call itself need not say so. */
  usesReference?: boolean;
}

export type Files = Record<string, string | Uint8Array>;

/** Replaces `from`, which must occur exactly once, in a file of the reference solution or else in a starting file. */
export interface Edit {
  file: string;
  from: string;
  to: string;
}

/** A shell script; or files to copy into the workspace and then a script; or the reference with some edits. */
export type SolutionAction = string | { files?: Files; run?: string } | { edits: Edit[] };
/** A list has one action for each step. A single action serves every step. */
export type Solution = SolutionAction | SolutionAction[];

/** A mutant of the reference that the prompt allows. `validate --mutate` prints the mark for each survivor. */
export interface EquivalentMutant {
  file: string;
  /** The reference's lines, and what the mutant makes of them. */
  from: string;
  to: string;
  /** The step that writes those lines. Default 1. */
  step?: number;
  /** Which of the places where that step writes them. Default 1. */
  occurrence?: number;
  reason: string;
}

export interface Step {
  prompt: string;
  checks: Record<string, Check>;
  /** Files that are copied into /workspace for grading only. */
  hidden?: Files;
  /** Runs once before the checks, and gives them stdout, stderr and exitCode. */
  run?: string;
  /**
   * The file that gets the code in the reply of the agent `direct`. With `function`, it is a Python file that leaves
   * that function unfinished.
   */
  answerFile?: string | { path: string; function?: string };
  /** Sends the failed checks back as the next prompt, until all pass or the agent has had this many prompts. */
  feedback?: { maxIterations: number };
}

export interface TestLimits {
  /** The time limit for each prompt. Default "10m". */
  timeout?: string;
  /** Model calls for each prompt. Default 50. */
  maxTurns?: number;
  /** The cost limit for the whole trial. Default: none. */
  maxCostUsd?: number;
  /** The time limit for each command during grading. Default "30s". */
  checkTimeout?: string;
  /** Default "2g". */
  memory?: string;
  /** Default "4g". */
  disk?: string;
  /** Default 2. */
  cpus?: number;
  /** Threads count too. Default 512. */
  processes?: number;
}

/** A stdio server, run from /workspace in the agent's container. */
export interface McpServer {
  /** A shell command. */
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** Files for the server. They go in $EVALFARM_MCP_DIR, which the server can read and the agent cannot. */
  files?: Files;
}

/** A server over HTTP, which the agent's container must be able to reach. */
export interface HttpMcpServer {
  url: string;
  /** Default "streamable-http". */
  transport?: 'streamable-http' | 'sse';
  headers?: Record<string, string>;
}

/** A shell command, or a program and its arguments. */
export type ServiceCommand = string | string[];

/** A container beside the agent's, which the agent and the checks reach by its name. */
export interface Service {
  /** As for a test. */
  image?: string | { dockerfile: string };
  entrypoint?: string[];
  /** Replaces the image's CMD. */
  command?: ServiceCommand;
  env?: Record<string, string>;
  user?: string;
  workdir?: string;
  /** Files for the service alone, by their absolute paths. */
  files?: Files;
  /** The service is ready once this exits with 0. The defaults are "1s", "30s" and 60. */
  healthcheck?: ServiceCommand | { command: ServiceCommand; interval?: string; timeout?: string; retries?: number };
  /** The service is ready once it has exited with 0. */
  runsOnce?: boolean;
  /** Services that must be ready before this one starts. */
  dependsOn?: string[];
  /** Further host names. */
  aliases?: string[];
  /** The path of each volume, by its name. Containers that name the same volume share it. */
  volumes?: Record<string, string>;
  /** Default: the test's own. */
  limits?: Pick<TestLimits, 'memory' | 'cpus' | 'processes'>;
}

/** Such as "example.com", "*.example.com" or "10.1.2.3:8080". "public" needs --allow-network. */
export type Hosts = string[] | 'public';

interface TestSettings {
  tags?: string[];
  /** The agent sees these, in /workspace. */
  files?: Files;
  /** A git URL, or a repository's folder as a path from the suite's file. The agent finds `commit` in /workspace. */
  repository?: string;
  /** An id, or any other name that git knows. The workspace has no other commit. */
  commit?: string;
  /** Files and folders of the repository to leave out, as paths or globs. */
  exclude?: string[];
  /** Paths among `files` that are restored for grading, whatever the agent did to them. */
  fixtures?: string[];
  /** Files that are copied into /workspace for the grading of every step. */
  hidden?: Files;
  solutions?: { reference?: Solution; right?: Record<string, Solution>; wrong?: Record<string, Solution> };
  /** Survivors of `validate --mutate` that are not faults. */
  equivalentMutants?: EquivalentMutant[];
  limits?: TestLimits;
  /** An image's name, or a Dockerfile's path from the suite's file. Default: Python 3, pytest, Node and git. */
  image?: string | { dockerfile: string };
  /** A script that runs as root, with network access, once on each Docker engine. The resulting image is cached. */
  install?: string;
  /** Starting files that `install` needs, as paths or globs. It gets the manifests that its commands read anyway. */
  installFiles?: string[];
  /** A script that prepares /workspace before each trial. */
  setup?: string;
  /** A name, uid or uid:gid. Default 1000. */
  user?: string;
  /** Default "fresh": a new container that gets only /workspace. */
  grading?: 'fresh' | 'in-place';
  /** With in-place grading: what the agent left running is still there for the checks. Default false. */
  keepProcesses?: boolean;
  /** The hosts that may be reached. Without `agent` or `grading`, they apply to the agent only. Default: none. */
  network?: Hosts | { agent?: Hosts; grading?: Hosts };
  /** Lets the provider search, fetch and call remote MCP servers for the agent. Default false. */
  hostedTools?: boolean;
  mcpServers?: Record<string, McpServer | HttpMcpServer>;
  services?: Record<string, Service>;
  /** Where the agent and the checks have the services' volumes, by their names. */
  volumes?: Record<string, string>;
  /** Finding the solution in git is the task, so `validate` does not count that as a leak. */
  solutionInHistory?: boolean;
}

/** In a folder's eval.ts, the name defaults to the folder's. */
export type FolderTest = { name?: string } & TestSettings & (Step | { steps: Step[] });
export type Test = FolderTest & { name: string };

export interface Suite {
  name: string;
  tests: Test[];
}
