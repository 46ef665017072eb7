import { missingVariable, type Variables } from '../../variables.ts';

/** In an `env` table, Harbor fills in only a value that is one whole `${NAME}` or `${NAME:-default}`. */
const TEMPLATE = /^\$\{([^}:]+)(?::-(.*))?\}$/;

/** Fills in the `env` tables of a task's config, in whichever section they are. */
export function fillEnvTables(section: object, variables: Variables, file: string, path: string[] = []): void {
  for (const [key, value] of Object.entries(section)) {
    if (typeof value !== 'object' || value === null || key === 'metadata' || key === 'task') continue;
    if (key !== 'env') {
      fillEnvTables(value, variables, file, [...path, key]);
      continue;
    }
    for (const [name, text] of Object.entries<string>(value)) {
      const [, asked, fallback] = TEMPLATE.exec(text) ?? [];
      if (asked === undefined) continue;
      value[name] = variables(asked) ?? fallback;
      if (value[name] === undefined) throw missingVariable(`${file}: ${[...path, key, name].join('.')}`, asked);
    }
  }
}
