// The images that a Dockerfile reads: those of FROM, COPY --from and RUN --mount.
import { type Instruction, instructionsOf, wordsOf } from './dockerfile.ts';

export interface BaseImage {
  /** It still holds a `$` if it uses a form of variable that only the builder knows. */
  name: string;
  platform?: string;
  /** The image that is built starts from this one. */
  isFoundation: boolean;
}

export interface BaseImageOptions {
  args?: Record<string, string>;
  /** Arguments that need no ARG. */
  platformArgs?: Record<string, string>;
  target?: string;
  /** The classic builder also builds the earlier stages that the target does not use. */
  buildsEveryStage?: boolean;
}

interface Stage {
  name?: string;
  base: string;
  platform?: string;
  /** Stages or images. */
  sources: string[];
}

export function baseImagesOf(dockerfile: string, options: BaseImageOptions = {}): BaseImage[] {
  const stages = stagesOf(instructionsOf(dockerfile), options);
  const named = (name: string, among = stages): Stage | undefined =>
    among.findLast((stage) => stage.name === name.toLowerCase());
  const parentOf = (stage: Stage): Stage | undefined => named(stage.base, stages.slice(0, stages.indexOf(stage)));
  const target = options.target ? named(options.target) : stages.at(-1);
  // The builder says what is wrong.
  if (!target) return [];
  let foundation = target;
  for (let parent = parentOf(target); parent; parent = parentOf(parent)) foundation = parent;

  const images: BaseImage[] = [];
  const used = new Set(options.buildsEveryStage ? stages.slice(0, stages.indexOf(target) + 1) : [target]);
  for (const stage of used) {
    const parent = parentOf(stage);
    if (parent) used.add(parent);
    else images.push({ name: stage.base, platform: stage.platform, isFoundation: stage === foundation });
    for (const source of stage.sources) {
      const other = /^\d+$/.test(source) ? stages[Number(source)] : named(source);
      if (other) used.add(other);
      else if (!/^\d+$/.test(source)) images.push({ name: source, isFoundation: false });
    }
  }
  return images.filter(({ name }) => name !== '' && name !== 'scratch');
}

function stagesOf(instructions: Instruction[], { args: given = {}, platformArgs }: BaseImageOptions): Stage[] {
  const variables = new Map(Object.entries(platformArgs ?? {}));
  const stages: Stage[] = [];
  for (const { keyword, flags, args } of instructions) {
    const words = wordsOf(args);
    const flagValues = (pattern: RegExp): string[] => flags.flatMap((flag) => pattern.exec(flag)?.[1] ?? []);
    if (keyword === 'ARG' && stages.length === 0) {
      for (const [, name = '', value] of words.map((word) => /^([^=]*)(?:=(.*))?$/.exec(word) ?? [])) {
        if (Object.hasOwn(given, name)) variables.set(name, given[name] as string);
        else if (value !== undefined) variables.set(name, expand(value, variables));
      }
    } else if (keyword === 'FROM') {
      const [platform] = flagValues(/^--platform=(.*)/).map((value) => expand(value, variables));
      stages.push({ name: words[2]?.toLowerCase(), base: expand(words[0] ?? '', variables), platform, sources: [] });
    } else {
      const sources = flagValues(/^--(?:mount=["']?(?:.*,)?)?from=([^,]*)/);
      stages.at(-1)?.sources.push(...sources.map((source) => source.replace(/["']/g, '')));
    }
  }
  return stages;
}

/** Knows `$a`, `${a}`, `${a:-b}` and `${a:+b}`, and takes out quotes. */
function expand(word: string, variables: Map<string, string>): string {
  const pattern = /\$(?:(\w+)|\{(\w+)(?::([-+])((?:[^{}]|\{\w+\})*))?\})/g;
  return word.replace(/["']/g, '').replace(pattern, (_all, bare, braced, operator, other) => {
    const value = variables.get(bare ?? braced) ?? '';
    if (operator === '+') return value && expand(other, variables);
    return value || expand(other ?? '', variables);
  });
}
