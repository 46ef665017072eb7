/** Returns a function that gives one object for all equal values. A million tests mostly have the same limits and tags. */
export function interner(): <Value>(value: Value) => Value {
  const known = new Map<string, unknown>();
  return <Value>(value: Value): Value => {
    const key = JSON.stringify(value);
    if (!known.has(key)) known.set(key, structuredClone(value));
    return known.get(key) as Value;
  };
}

/** The same for values that are read from text. */
export function onceForEach<Value>(read: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (!known.has(text)) known.set(text, read(text));
    return known.get(text) as Value;
  };
}
