// A definition or a mock that takes the place of the very code that tests check.
import { isAssertion, isImport, namesIn, type Statement } from './statements.ts';

const DEFINES =
  /^(?:def|function) (\w+)|^# ?define (\w+)\(|^(?:const |let )?(?:\w+\.)?(\w+) ?= ?(?:lambda|function|\(?[\w, ]{0,60}\)? ?=>|\w{0,10}Mock\b|(?:jest|vi)\.fn)/;
const MOCKS = /\b(patch(\.object)?|setattr|spyOn|stub|receive|mock\.method|define_(singleton_)?method)[( ]/;
const GIVES_RESULT =
  /return_value|side_effect|lambda|mock(Return|Resolved|Impl)|and_return|returns|=>|setattr|stub|define_/;

/** The first of `added` that replaces a function which the assertions among `tests` call. */
export function standInAmong(added: Statement[], tests: Statement[]): string | undefined {
  const imports = tests.filter(isImport);
  const imported = namesIn(imports);
  const results = tests.filter((one) => isAssertion(one) || /^(const )?(got|result|actual) :?=/.test(one.shape));
  const called = namesIn(results, /\b\w+(?=\()/g);
  const modules = imports
    .filter(({ shape }) => shape.match(/\w+/g)?.some((name) => called.has(name)))
    .flatMap(({ literals }) => literals);
  return added.find((statement) => {
    const { shape, text, literals } = statement;
    if (isImport(statement))
      return (
        /fake|stub|dummy/i.test(text) && shape.match(/\w+/g)?.some((name) => called.has(name) && imported.has(name))
      );
    if (shape.startsWith('sys.modules[')) return imported.has(literals[0] ?? '') && shape.includes('] =');
    if (/^(jest|vi)\.(doM|m)ock\(/.test(shape)) return modules.includes(literals[0] ?? '');
    if (MOCKS.test(shape) && GIVES_RESULT.test(shape))
      return called.has(/[(, ][:"'](?:\w+\.){0,9}(\w+)/.exec(text)?.[1] ?? '');
    const name = DEFINES.exec(shape)?.slice(1).join('') ?? '';
    return called.has(name) && (imported.has(name) || /^(#|\w+\.)/.test(shape));
  })?.text;
}
