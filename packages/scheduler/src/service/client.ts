import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type {
  BreakdownRow,
  CancelledTrial,
  ExportOptions,
  Failures,
  FailuresQuery,
  ImportReport,
  ListedRun,
  OverriddenTrial,
  Problem,
  PruneResult,
  PruneRules,
  Results,
  Run,
  RunListing,
  RunListQuery,
  RunOverrides,
  RunSummary,
  SearchQuery,
  SearchResult,
  SetAsideResult,
  Standings,
  StandingsQuery,
  Status,
  TargetEstimate,
  TargetTrend,
  TrialDetail,
  TrialInputs,
  TrialRecord,
} from '@evalfarm/results';
import { searchWhole } from '@evalfarm/results';
import type { LatePrices, OverrideRequest, Plan, RunEdit, SetAsideRequest } from '@evalfarm/shared';
import { BlobSet, formatLabels, LATEST, messageOf, tryJson, UserError } from '@evalfarm/shared';
import type { Regrade } from '../regrade.ts';
import type { RunSettings } from '../run-submitter.ts';
import { sendPlan, submissionOf } from './plan-sender.ts';
import { BACKUP_TYPE } from './requests.ts';

/** The scheduler could not be reached, or only a proxy in front of it answered. This may be temporary. */
export class ServerDown extends UserError {}

/** Whether the store or the scheduler has answered with a no, as for a run that it lacks. */
export function isRefusal(error: unknown): boolean {
  return error instanceof UserError && !(error instanceof ServerDown);
}

/** A list becomes a repeated parameter. */
function queryString(query: Record<string, unknown>): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((one): [string, string] => [name, String(one)]),
  );
  return `?${new URLSearchParams(given)}`;
}

function route(kind: 'runs' | 'trials', id: string, rest = '', query: Record<string, unknown> = {}): string {
  // In a URL these would lead to another route.
  if (/^\.{0,2}$/.test(id)) throw new UserError(`Unknown ${kind === 'runs' ? 'run' : 'trial'} "${id}".`);
  return `${kind}/${encodeURIComponent(id)}${rest}${queryString(query)}`;
}

/** The parameters are named as the flags are. */
function filterParameters(query: FailuresQuery): Record<string, unknown> {
  const { suites, tags, tests, testPart, targetNames, agents, models, ...rest } = query;
  return {
    ...rest,
    suite: suites,
    tag: tags,
    test: tests,
    search: testPart,
    target: targetNames,
    agent: agents,
    model: models,
  };
}

const NO_SUCH_ROUTE = 'It may be of an older release, or be "evalfarm view", which cannot do that.';

/** The client of the HTTP API that `evalfarm scheduler` serves. */
export class SchedulerClient implements Results {
  private readonly base: URL;

  constructor(
    server: string,
    private readonly token = process.env.EVALFARM_TOKEN,
  ) {
    const url = URL.canParse(server) ? new URL(server) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.password || url.username)
      throw new UserError('--server: expected a URL such as http://HOST:7878. The token goes into EVALFARM_TOKEN.');
    if (token && !/^[ -~]+$/.test(token))
      throw new UserError('EVALFARM_TOKEN holds a line break or a non-ASCII character.');
    this.base = new URL(`${url.pathname.replace(/\/$/, '')}/api/`, url);
  }

  async submit(plan: Plan, settings: RunSettings): Promise<Run> {
    return sendPlan(this.slowJson.bind(this), 'runs', plan, settings);
  }

  /** What `submit` with `reuse` would take from the server's store, and what the rest may cost. No blob is sent. */
  async previewReuse(plan: Plan): Promise<TargetEstimate[]> {
    const body = submissionOf({ ...plan, blobs: new BlobSet() }, { patienceMs: 1, reuse: true });
    return (await this.slowJson<{ targets: TargetEstimate[] }>('reuse', { method: 'POST', body })).targets;
  }

  /** Uses only the plan's tests. The targets and trials come from `run`. */
  async regrade(run: string, plan: Plan, settings: RunSettings): Promise<Regrade> {
    return sendPlan(this.json.bind(this), route('runs', run, '/regrade'), plan, settings);
  }

  resume(run: string, settings: RunSettings): Promise<Run> {
    return this.post(route('runs', run, '/resume'), settings);
  }

  async cancel(run: string): Promise<number> {
    return (await this.post<{ cancelled: number }>(route('runs', run, '/cancel'), {})).cancelled;
  }

  async cancelTrial(trial: string): Promise<CancelledTrial> {
    return this.post(route('trials', trial, '/cancel'), {});
  }

  async rerun(trial: string, settings: RunSettings): Promise<void> {
    await this.post(route('trials', trial, '/rerun'), settings);
  }

  async override(trial: string, request: OverrideRequest): Promise<OverriddenTrial> {
    return this.json(route('trials', trial, '/override'), { method: 'PUT', body: JSON.stringify(request) });
  }

  async undoOverride(trial: string, check?: string): Promise<OverriddenTrial> {
    return this.json(route('trials', trial, '/override', { check }), { method: 'DELETE' });
  }

  async setAside(run: string, request: SetAsideRequest): Promise<SetAsideResult> {
    return this.json(route('runs', run, '/set-aside'), { method: 'PUT', body: JSON.stringify(request) });
  }

  async undoSetAside(run: string, test: string): Promise<SetAsideResult> {
    return this.json(route('runs', run, '/set-aside', { test }), { method: 'DELETE' });
  }

  async overrides(run = LATEST): Promise<RunOverrides> {
    return this.json(route('runs', run, '/overrides'));
  }

  run(run = LATEST): Promise<Run> {
    return this.json(route('runs', run));
  }

  runs({ name, labels = {}, limit }: RunListQuery = {}): Promise<RunListing> {
    return this.json(`runs${queryString({ name, label: formatLabels(labels), limit })}`);
  }

  async edit(run: string, edit: RunEdit): Promise<ListedRun> {
    return this.json(route('runs', run), { method: 'PATCH', body: JSON.stringify(edit) });
  }

  delete(runs: string[]): Promise<PruneResult> {
    return this.slowJson('runs/delete', { method: 'POST', body: JSON.stringify({ runs }) });
  }

  gc(rules: PruneRules): Promise<PruneResult> {
    return this.slowJson('gc', { method: 'POST', body: JSON.stringify(rules) });
  }

  async backup(signal?: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const response = await this.request('backup', { method: 'POST', signal });
    // A proxy's page for signing in must not pass for a backup.
    if (response.headers.get('content-type') !== BACKUP_TYPE) throw this.notAScheduler();
    return this.stream(response);
  }

  /** `file` is the name that the runs record as their source. */
  import(bundle: AsyncIterable<Uint8Array>, file: string): Promise<ImportReport> {
    // To be able to follow a redirect, fetch would keep the whole body in memory.
    const init: RequestInit = { method: 'POST', body: bundle, duplex: 'half', redirect: 'error' };
    return this.slowJson(`import${queryString({ file })}`, init);
  }

  async reprice(run: string, prices: LatePrices): Promise<number> {
    const init = { method: 'POST', body: JSON.stringify(prices) };
    return (await this.slowJson<{ trials: number }>(route('runs', run, '/reprice'), init)).trials;
  }

  async planBlobs(run: string): Promise<string[]> {
    return this.json(route('runs', run, '/blobs'));
  }

  async standings(run = LATEST, { name, labels = {}, includeChanged }: StandingsQuery = {}): Promise<Standings> {
    return this.json(route('runs', run, '/leaderboard', { name, label: formatLabels(labels), includeChanged }));
  }

  status(run = LATEST): Promise<Status> {
    return this.json(route('runs', run, '/status'));
  }

  summary(run: string, k?: number[]): Promise<RunSummary> {
    return this.json(route('runs', run, '/summary', { k: k?.join() }));
  }

  problems(run: string): Promise<Problem[][]> {
    return this.json(route('runs', run, '/problems'));
  }

  failures({ run = LATEST, ...query }: FailuresQuery = {}): Promise<Failures> {
    return this.json(route('runs', run, '/failures', filterParameters(query)));
  }

  search(query: SearchQuery): Promise<SearchResult> {
    return searchWhole(query, (part) => this.json(`search${queryString(filterParameters(part))}`));
  }

  breakdown(run: string, by: string): Promise<BreakdownRow[]> {
    return this.json(route('runs', run, '/breakdown', { by }));
  }

  trend(run?: string): Promise<TargetTrend[]> {
    return this.json(`trend${queryString({ run })}`);
  }

  async *trials(run: string): AsyncGenerator<TrialRecord> {
    for await (const line of createInterface(Readable.from(await this.export(run, 'jsonl')))) yield JSON.parse(line);
  }

  async export(
    run: string,
    format: string,
    { traces, target, repeat }: ExportOptions = {},
  ): Promise<AsyncIterable<Uint8Array>> {
    return this.stream(await this.request(route('runs', run, '/export', { format, traces, target, repeat })));
  }

  trial(trial: string, attempt?: number): Promise<TrialDetail> {
    return this.json(route('trials', trial, '', { attempt }));
  }

  diff(trial: string, attempt?: number): ReturnType<Results['diff']> {
    return this.json(route('trials', trial, '/diff', { attempt }));
  }

  workspace(trial: string, attempt?: number): Promise<Uint8Array> {
    return this.bytes(route('trials', trial, '/workspace', { attempt }));
  }

  trialInputs(trial: string, attempt?: number): Promise<TrialInputs> {
    return this.json(route('trials', trial, '/inputs', { attempt }));
  }

  blob(hash: string): Promise<Uint8Array> {
    return this.bytes(`blobs/${encodeURIComponent(hash)}`);
  }

  startingFiles(trial: string): Promise<Uint8Array> {
    return this.bytes(route('trials', trial, '/starting-files'));
  }

  private async bytes(path: string): Promise<Uint8Array> {
    return new Uint8Array(await (await this.request(path)).arrayBuffer().catch(this.fail));
  }

  private post<Reply>(path: string, body: unknown): Promise<Reply> {
    return this.json(path, { method: 'POST', body: JSON.stringify(body) });
  }

  private async json<Reply>(path: string, init?: RequestInit): Promise<Reply> {
    const reply = tryJson(await (await this.request(path, init)).text().catch(this.fail));
    if (!reply) throw this.notAScheduler();
    return reply as Reply;
  }

  /** For a route that answers with `slowReply`, whose failure may show only in the body. */
  private async slowJson<Reply>(path: string, init: RequestInit): Promise<Reply> {
    const reply = await this.json<Reply & { error?: string }>(path, init);
    if (reply.error !== undefined) throw new UserError(reply.error);
    return reply;
  }

  private notAScheduler(): UserError {
    return new UserError(`${this.base.origin} does not answer as "evalfarm scheduler" does.`);
  }

  private async *stream(response: Response): AsyncGenerator<Uint8Array> {
    try {
      yield* response.body ?? [];
    } catch (error) {
      this.fail(error as Error);
    }
  }

  private async request(path: string, init?: RequestInit): Promise<Response> {
    const headers: Record<string, string> = this.token ? { authorization: `Bearer ${this.token}` } : {};
    const response = await fetch(new URL(path, this.base), { ...init, headers }).catch(this.fail);
    if (response.ok) return response;
    const { error } = (tryJson(await response.text().catch(this.fail)) ?? {}) as { error?: unknown };
    if (typeof error === 'string') throw new UserError(response.status === 404 ? `${error} ${NO_SUCH_ROUTE}` : error);
    return this.fail(new Error(`HTTP ${response.status}`));
  }

  private readonly fail = (error: Error): never => {
    throw new ServerDown(`No scheduler answers at ${this.base.origin}: ${messageOf(error.cause ?? error)}.`);
  };
}
