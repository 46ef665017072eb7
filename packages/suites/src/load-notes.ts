import { type CannotRun, describeCannotRun, plural, shortList, UserError } from '@evalfarm/shared';
import type { LoadedTest } from './compile.ts';
import type { Variables } from './variables.ts';

const SHOWN_FIELDS = 10;

/** What compiling a selection found that concerns the user once, however many tests it is true of. */
export class LoadNotes {
  readonly cannotRun: CannotRun[] = [];
  private readonly ignored = new Map<string, { place: string; tests: number }>();
  private readonly given: Map<string, string>;
  private readonly used = new Set<string>();

  constructor(env: Record<string, string> = {}) {
    this.given = new Map(Object.entries(env));
  }

  readonly variables: Variables = (name) => {
    this.used.add(name);
    return this.given.get(name);
  };

  add({ place, ignoredFields = [] }: LoadedTest): void {
    for (const field of ignoredFields) {
      const seen = this.ignored.get(field) ?? { place, tests: 0 };
      this.ignored.set(field, { ...seen, tests: seen.tests + 1 });
    }
  }

  assertSomeCanRun(selected: number): void {
    if (selected > 0 && this.cannotRun.length === selected)
      throw new UserError(describeCannotRun(this.cannotRun, `No test can run, of ${selected}:`).join('\n  '));
  }

  warnings(): string[] {
    const fields = [...this.ignored].map(([field, { place, tests }]) => {
      const others = tests > 1 ? ` and ${plural(tests - 1, 'other task')}` : '';
      return `The unknown field ${field} is ignored, as it is by Harbor. It is in ${place}${others}.`;
    });
    const more = [...this.ignored.keys()].slice(SHOWN_FIELDS);
    const unused = [...this.given.keys()].filter((name) => !this.used.has(name));
    return [
      ...fields.slice(0, SHOWN_FIELDS),
      ...(more.length > 0 ? [`More unknown fields are ignored: ${shortList(more, 30)}.`] : []),
      ...unused.map((name) => `--env ${name} is not used, since no selected Harbor task asks for \${${name}}.`),
    ];
  }

  /** The warnings, and the tests that cannot run. */
  notices(): string[] {
    return [...this.warnings(), ...(this.cannotRun.length > 0 ? [describeCannotRun(this.cannotRun).join('\n  ')] : [])];
  }
}
