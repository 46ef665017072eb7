import {
  type Conditions,
  type ModelSpec,
  oneLine,
  type Responder,
  type Survey,
  type SurveyReply,
} from '@evalfarm/shared';
import type { Surveyor } from './survey.ts';

/** Conditions that an attempt recorded, with the model whose settings a call to their responders needs. */
export type Recorded = [conditions: Conditions | undefined, model: ModelSpec | null | undefined];

/** What a plan asks of a worker, besides images and models. */
export interface Needs {
  cpus: number;
  /** For an agent that is a part of the worker. */
  agent?: { kind: string; version: string | undefined };
}

type Host = Pick<SurveyReply, 'scoringVersion' | 'agentVersions' | 'platform' | 'cpus'>;

/**
 * What the workers would run a trial with today, learnt as stored trials raise the questions. A stored input holds if some
 * worker has it, since a new trial might go to that one. Each engine builds its own images, so no rule could ask for all.
 */
export class CurrentConditions {
  private hosts: Host[] | undefined;
  private readonly images = new Map<string, string[]>();
  private readonly responders = new Map<string, Responder[]>();
  private readonly failures = new Map<string, string>();

  /** Unless it `callsModels`, each model is taken to answer as it did in the first trial that `learn` is given. */
  constructor(
    private readonly surveyor: Surveyor,
    private readonly callsModels: boolean,
  ) {}

  /** Asks the workers about whatever in these conditions they have not been asked about. */
  async learn(recorded: Recorded[]): Promise<void> {
    const survey: Survey = { images: [], models: [] };
    for (const [conditions, spec] of recorded) {
      for (const name of Object.keys(conditions?.images ?? {}).filter((one) => !this.images.has(one))) {
        this.images.set(name, []);
        survey.images.push(name);
      }
      for (const responder of conditions?.responders ?? []) {
        const { model, protocol } = responder;
        if (this.responders.has(keyOf(responder))) continue;
        this.responders.set(keyOf(responder), this.callsModels ? [] : [responder]);
        if (this.callsModels)
          survey.models.push({ model, protocol, settings: spec?.id === model ? spec.settings : {} });
      }
    }
    if (recorded.length === 0 || (this.hosts && survey.images.length + survey.models.length === 0)) return;
    const replies = await this.surveyor(survey);
    this.hosts = replies;
    for (const { images, responders, failures } of replies) {
      for (const [name, fingerprints] of Object.entries(images)) this.images.get(name)?.push(...fingerprints);
      for (const responder of responders) this.responders.get(keyOf(responder))?.push(responder);
      for (const { model, message } of failures) this.failures.set(model, message);
    }
  }

  /** How today differs from conditions that `learn` was given. Undefined if it does not. */
  changeSince(conditions: Conditions, needs: Needs): string | undefined {
    const changes = [
      this.changeOfHost(conditions, needs),
      ...Object.entries(conditions.images).map(([name, fingerprint]) => this.changeOfImage(name, fingerprint)),
      ...conditions.responders.map((responder) => this.changeOfResponder(responder)),
    ];
    return changes.find(Boolean);
  }

  private changeOfHost({ scoringVersion, platform, cpus }: Conditions, needs: Needs): string | undefined {
    const { agent } = needs;
    const alike = (this.hosts ?? []).filter(
      (host) => host.scoringVersion === scoringVersion && (!agent || host.agentVersions[agent.kind] === agent.version),
    );
    if (alike.length === 0) return 'the workers have a release of evalfarm that may score differently';
    if (alike.some((host) => host.platform === platform && Math.min(needs.cpus, host.cpus) === cpus)) return undefined;
    return 'the workers have another platform, or would give it another number of CPUs';
  }

  private changeOfImage(name: string, fingerprint: string): string | undefined {
    const now = this.images.get(name) ?? [];
    if (now.includes(fingerprint)) return undefined;
    return now.length > 0
      ? "the image's name now stands for another image"
      : 'no worker has the image any more, and a new one may differ';
  }

  private changeOfResponder(then: Responder): string | undefined {
    const { model, endpoint, scripted, id } = then;
    const now = this.responders.get(keyOf(then)) ?? [];
    if (now.length === 0)
      return `${model} did not say who answers for it today: ${oneLine(this.failures.get(model) ?? 'no reply', 300)}`;
    const sameEndpoint = now.filter((one) => one.endpoint === endpoint && one.scripted === scripted);
    if (sameEndpoint.length === 0) return `the provider of ${model} has another URL or other settings`;
    if (sameEndpoint.some((one) => one.id === id)) return undefined;
    const [was, is] = [id, sameEndpoint[0]?.id].map((one) => one ?? 'a model with no id');
    return `${model} now answers as ${is}, and not as ${was}`;
  }
}

function keyOf({ model, protocol }: Responder): string {
  return `${protocol} ${model}`;
}
