import { modelSpecOf } from '@evalfarm/scheduler';
import {
  type Baseline,
  codeIn,
  type Environment,
  type Harness,
  harnessOf,
  harnessPrompt,
  languageOf,
  objectionToText,
  type Project,
  type Rejected,
  relevantFiles,
  SYSTEM_PROMPT,
  type Task,
} from '@evalfarm/scheduler/ai-eval';
import {
  type Config,
  type ModelRoute,
  type ModelSpec,
  pricerFor,
  resolveModel,
  resolveProvider,
  UserError,
} from '@evalfarm/shared';
import { askModel } from '@evalfarm/worker/ask';
import { tell } from '../view/text.ts';
import type { Workbench } from './workbench.ts';

export interface Brief {
  description: string;
  project: Project;
  environment: Environment;
  earlier: Harness | undefined;
}

const TRIES = 3;
const USUAL_MODELS = { anthropic: 'claude-sonnet-4-5', openai: 'gpt-5', google: 'gemini-2.5-pro' };

/** The first model of the config, or else the usual one of the first provider that has a key. */
export function defaultModel(config: Config): string {
  const hasKey = (name: string): boolean =>
    Boolean(process.env[resolveProvider(name, config, process.env).apiKeyEnv ?? '']);
  const usual = Object.entries(USUAL_MODELS).filter(([name]) => hasKey(name));
  const [model] = [...config.models.keys(), ...usual.map((parts) => parts.join('/'))];
  if (model) return model;
  throw new UserError(
    'Name a model with --model provider/name, or set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY.',
  );
}

/** Has a model write a harness, until one is fit. */
export class HarnessWriter {
  calls = 0;
  costUsd: number | null = 0;
  readonly rejected: Rejected[] = [];
  private readonly spec: ModelSpec;
  private readonly route: ModelRoute;

  /** Throws if the model is unknown, or has no key. */
  constructor(
    readonly model: string,
    config: Config,
  ) {
    this.spec = modelSpecOf(model, config);
    this.route = resolveModel(this.spec.id, config, process.env);
  }

  /** Undefined if every reply was rejected. */
  async write(brief: Brief, bench: Workbench): Promise<{ task: Task; baseline: Baseline } | undefined> {
    const { description, project, environment } = brief;
    const sources = relevantFiles(project.files, description);
    const language = languageOf(project.files, sources);
    tell(`Asking ${this.model}, with ${sources.map(({ path }) => path).join(', ') || 'no source file'}.`);
    const reject = (code: string | undefined, reason: string): void => {
      this.rejected.push({ code, reason });
      tell(`Reply ${this.calls} of at most ${TRIES} is rejected: ${reason}`);
    };
    while (this.calls < TRIES) {
      const { text, isCutShort } = await this.ask(harnessPrompt({ ...brief, sources, language }, this.rejected));
      const code = codeIn(text, language);
      if (!code || isCutShort) {
        reject(
          undefined,
          isCutShort ? 'it ran into the limit on its length. Write less.' : 'it has no fenced code block.',
        );
        continue;
      }
      const task = { project, environment, harness: harnessOf(description, code, language) };
      // What running it shows is the more telling, so that comes first.
      const baseline = await bench.tryHarness(task);
      const objection = typeof baseline === 'string' ? baseline : objectionToText(task.harness);
      if (objection) reject(code, objection);
      else return { task, baseline: baseline as Baseline };
    }
    return undefined;
  }

  private async ask(prompt: string): Promise<{ text: string; isCutShort: boolean }> {
    const { spec: model, route } = this;
    const onRetry = (reason: string): void => tell(`${reason}. Trying again.`);
    const { text, usage, stopReason } = await askModel({ route, model, system: SYSTEM_PROMPT, prompt, onRetry });
    const usd = usage ? (await pricerFor(model))(route.name, usage) : null;
    this.costUsd = this.costUsd === null || usd === null ? null : this.costUsd + usd;
    this.calls++;
    return { text, isCutShort: stopReason === 'max_tokens' };
  }
}
