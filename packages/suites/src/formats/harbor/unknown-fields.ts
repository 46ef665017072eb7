import type * as z from 'zod';

type Path = PropertyKey[];

/**
 * Deletes from `written` the fields that the schema's strict objects do not know, and returns their names, such as
 * "steps.agent.colour".
 */
export function removeUnknownFields(schema: z.ZodType, written: object): string[] {
  const paths = unknownPaths(schema.safeParse(written).error?.issues ?? [], []);
  for (const path of paths) {
    const parent = path.slice(0, -1).reduce((value: object, key) => Reflect.get(value, key), written);
    Reflect.deleteProperty(parent, path.at(-1) as PropertyKey);
  }
  return [...new Set(paths.map((path) => path.filter((key) => typeof key === 'string').join('.')))];
}

function unknownPaths(issues: z.core.$ZodIssue[], parent: Path): Path[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => [...path, key]);
    if (issue.code !== 'invalid_union') return [];
    const fitting = issue.errors.find((inner) => inner.every(({ code }) => code === 'unrecognized_keys'));
    return unknownPaths(fitting ?? [], path);
  });
}
