import { automake, doctest, googletest, micropython, redis } from './c.ts';
import { django } from './django.ts';
import { cargo, goTest, phpunit } from './go-rust-php.ts';
import { ant, gradle, maven } from './java.ts';
import { jest, jestJson, karma, tap, vitest } from './javascript.ts';
import { matplotlib, pytest, pytestWithShortPaths, pytestWithWholeIds, seaborn } from './pytest.ts';
import { cucumber, minitest, rspec, testUnit } from './ruby.ts';
import { sympy } from './sympy.ts';
import { type LogParser, UnreadableLog } from './text.ts';

/** By the name in a row's `log_parser`, without "parse_log_". */
const BY_NAME: Record<string, LogParser> = {
  ant,
  astroid: pytest,
  astropy: pytestWithWholeIds,
  cargo,
  cucumber,
  django,
  doctest,
  flask: pytest,
  googletest,
  gotest: goTest,
  gradle_custom: gradle,
  jest,
  jest_json: jestJson,
  jq: automake,
  karma,
  marshmallow: pytest,
  matplotlib,
  maven,
  micropython_test: micropython,
  minitest,
  phpunit,
  pvlib: pytest,
  pydicom: pytestWithShortPaths,
  pylint: pytestWithShortPaths,
  pytest,
  pytest_options: pytestWithShortPaths,
  pytest_v2: pytestWithWholeIds,
  pyvista: pytest,
  redis,
  requests: pytestWithShortPaths,
  rspec_transformed_json: rspec,
  ruby_unit: testUnit,
  scikit: pytestWithWholeIds,
  seaborn,
  sphinx: pytestWithWholeIds,
  sqlfluff: pytest,
  sympy,
  tap,
  vitest,
  xarray: pytest,
};

/** These projects' instances differ in their runner, so the number in the instance's id picks the parser. */
const BY_INSTANCE: Record<string, Record<number, LogParser>> = {
  immutable_js: { 2005: jestJson, 2006: jest },
  jekyll: { 8047: minitest, 8167: minitest, 9141: minitest, 8761: cucumber, 8771: cucumber },
};

const PREFIX = 'parse_log_';
export const PARSER_NAMES = Object.keys({ ...BY_NAME, ...BY_INSTANCE }).map((name) => PREFIX + name);

/** Some parsers repeat a heading in each id, so a short log could otherwise fill the memory. */
const MAX_ID_CHARS = 2 ** 28;

/** `name` is one of `PARSER_NAMES`. Undefined for an instance that the parser does not know. */
export function parserOf(name: string, instance: string): LogParser | undefined {
  const key = name.slice(PREFIX.length);
  return BY_NAME[key] ?? BY_INSTANCE[key]?.[Number(instance.split('-').at(-1))];
}

/** The status of each case, in the order in which the log first names them. */
export function statusesIn(log: string, parser: LogParser): Map<string, string> {
  const statuses = new Map<string, string>();
  let chars = 0;
  for (const [id, status] of parser(log)) {
    chars += id.length;
    if (chars > MAX_ID_CHARS) throw new UnreadableLog("its cases' names are too long");
    statuses.set(id, status);
  }
  return statuses;
}
