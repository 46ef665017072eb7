// What a new run records about who started it, and from what.
import { hostname, userInfo } from 'node:os';
import { withOrigin } from '@evalfarm/scheduler';
import { clip, labelsSchema, type Plan, parseInput, type RunFacts, runNameSchema, shellQuote } from '@evalfarm/shared';
import { holdsSecret, secretsOf, suiteCommits } from '@evalfarm/suites';

export interface ProvenanceOptions {
  /** The words of the command line that asks for the run. They are recorded without their secrets. */
  command?: string[];
}

export interface NamingOptions {
  /** Stands for the run's id, until a later run has the same name. */
  name?: string;
  /** A label with no value has the empty text. */
  labels?: Record<string, string>;
}

const HIDDEN = '***';
const MAX_COMMAND_CHARS = 10_000;
/** A scheduler of an older format would drop a name and labels without a word. */
const FORMAT_WITH_NAMES = 3;

export function checkNaming({ name, labels }: NamingOptions): void {
  parseInput(runNameSchema.optional(), name, '--name');
  parseInput(labelsSchema.optional(), labels, '--label');
}

export async function withProvenance(plan: Plan, options: ProvenanceOptions & NamingOptions): Promise<Plan> {
  const { name, labels = {}, command } = options;
  const suites = plan.origin?.suites;
  const hasLabels = Object.keys(labels).length > 0;
  const facts: RunFacts = {
    name,
    labels: hasLabels ? labels : undefined,
    startedBy: currentUser(),
    command: Array.isArray(command) ? recordedCommand(command.map(String)) : undefined,
    commits: suites && (await suiteCommits(suites.names, suites.cwd)),
  };
  return withOrigin(plan, facts, name !== undefined || hasLabels ? FORMAT_WITH_NAMES : 1);
}

export function currentUser(): string {
  const { EVALFARM_USER, GITHUB_ACTOR } = process.env;
  return EVALFARM_USER || GITHUB_ACTOR || `${accountName()}@${hostname()}`;
}

function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run as a user that has no entry in /etc/passwd.
    return String(process.getuid?.());
  }
}

/** The command as a shell would take it. */
export function recordedCommand(words: string[], env = process.env): string {
  const known = secretsOf(env);
  const safe = words.map((word, index) => {
    const [, flag, value = word] = /^(--[\w-]+)=(.*)$/s.exec(word) ?? [];
    const shown = withoutSecrets(flag ?? words[index - 1], value);
    const text = (flag ? `${flag}=` : '') + (holdsSecret(Buffer.from(shown), known) ? HIDDEN : shown);
    return /^[\w@%+=:,./-]+$/.test(text) ? text : shellQuote(text);
  });
  return clip(safe.join(' '), MAX_COMMAND_CHARS);
}

function withoutSecrets(flag: string | undefined, value: string): string {
  // A Redis URL may have its password in several places, and a webhook's whole URL is its password.
  if (flag === '--redis' || flag === '--token' || flag === '--notify') return HIDDEN;
  // With only its name, --env takes the value from the environment, so the command still works.
  if (flag === '--env') return value.replace(/=.*/s, '');
  return value.replace(/\/\/\S*@/g, `//${HIDDEN}@`).replace(/((?:key|token|secret|password)=)[^\s&]+/gi, `$1${HIDDEN}`);
}
