import picomatch from 'picomatch';

/** For `--test`. The suite is never matched as a glob, or `b*` would select every test of the suite "basic". */
export function matcherFor(glob: string): (test: { suite: string; name: string }) => boolean {
  const isNegated = /^!(?!\()./.test(glob);
  const body = isNegated ? glob.slice(1) : glob;
  const compiled = new Map<string, (name: string) => boolean>();
  const isMatch = (pattern: string, name: string): boolean => {
    // A name is not a path, so "*" crosses "/" too.
    if (!compiled.has(pattern))
      compiled.set(pattern, pattern ? picomatch(pattern, { bash: true, dot: true }) : () => false);
    return name === pattern || compiled.get(pattern)?.(name) === true;
  };
  return ({ suite, name }) =>
    name === glob ||
    isNegated !==
      (isMatch(body, name) || (body.startsWith(`${suite}/`) && isMatch(body.slice(suite.length + 1), name)));
}
