/** A check as YAML or JSON declares it. Exactly one of the expectations is set. */
export interface DeclaredCheck {
  weight: number;
  run?: string;
  stdin?: string;
  file?: string;
  answer?: true;

  equals?: string;
  contains?: string;
  matches?: string;
  lines?: string[];
  number?: number;
  json?: unknown;
  rubric?: string | string[];
  succeeds?: string | true;
  pytest?: string | string[];
  nodeTest?: string | string[];
  junit?: string | string[];
  generated?: DeclaredGenerated;

  tolerance?: number;
  ignoreCase?: boolean;
  anyOrder?: boolean;
  extraKeys?: boolean;
  conftest?: string;
  support?: string[];
  cases?: string[];
}

/** What a generated value looks like. A plain value stands for itself, and a list gives a value for each of its shapes. */
export type Shape =
  | string
  | number
  | boolean
  | null
  | Shape[]
  | { int: [number, number] }
  | { oneOf: Shape[] }
  | { text: string; min?: number; max?: number }
  | { list: Shape; join?: string; min?: number; max?: number }
  | { concat: Shape[] }
  | { fields: Record<string, Shape> };

export interface DeclaredGenerated {
  python?: string;
  node?: string;
  args?: Shape[];
  stdin?: Shape;
  compare?: 'text' | 'lines' | 'json' | 'number';
  count?: number;
  seed?: number;
}

/** What the files of a Harbor verifier show that it does. That tells its own work from that of the agent's code. */
export interface VerifierTraits {
  /** The program that the #! line of test.sh names, or "". */
  interpreter: string;
  /** The reward files that it names. */
  writes: ('txt' | 'json')[];
  /** It may make its reward read-only. */
  locksReward: boolean;
  /** It may signal its own process group. */
  kills: boolean;
}

/** The data that a step's checks are made from, in the formats where the user writes no check code. */
export type CheckData =
  | { format: 'declared'; checks: Record<string, DeclaredCheck>; hasRun: boolean }
  | { format: 'case'; expected: string; max_turns?: number }
  | { format: 'humaneval'; prompt: string; test: string; entry_point: string }
  | { format: 'harbor'; env: Record<string, string>; timeoutMs: number; verifier: VerifierTraits };

export type DataOf<Format extends CheckData['format']> = Extract<CheckData, { format: Format }>;

/** Whether the checks need no container. That can be known only for checks given as data, not for a user's code. */
export function readsOnlyAnswer(data: CheckData | undefined): boolean {
  if (data?.format !== 'declared') return data?.format === 'case';
  const reaches = ({ run, file, succeeds, pytest, nodeTest, generated }: DeclaredCheck): unknown =>
    run ?? file ?? succeeds ?? pytest ?? nodeTest ?? generated;
  return !data.hasRun && !Object.values(data.checks).some(reaches);
}

export const HUMANEVAL_FILE = 'solution.py';
export const HUMANEVAL_CHECK = "passes the problem's tests";
export const HARBOR_CHECK = 'reward';
