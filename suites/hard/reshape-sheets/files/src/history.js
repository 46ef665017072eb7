/** A change is { apply, revert }, and a step is a list of changes. */
export class History {
  #done = [];
  #undone = [];
  #open = null;
  #afterChange;
  #afterStep;

  constructor(afterChange, afterStep) {
    this.#afterChange = afterChange;
    this.#afterStep = afterStep;
  }

  perform(change) {
    this.step(() => {
      this.#apply([change]);
      this.#open.push(change);
    });
  }

  step(work) {
    const isOutermost = this.#open === null;
    this.#open ??= [];
    const changes = this.#open;
    const start = changes.length;
    try {
      work();
    } catch (error) {
      this.#revert(changes.splice(start));
      throw error;
    } finally {
      if (isOutermost) this.#open = null;
    }
    if (!isOutermost || changes.length === 0) return;
    this.#done.push(changes);
    this.#undone = [];
    this.#afterStep();
  }

  undo() {
    return this.#travel(this.#done, this.#undone, (changes) => this.#revert(changes));
  }

  redo() {
    return this.#travel(this.#undone, this.#done, (changes) => this.#apply(changes));
  }

  #travel(from, to, run) {
    if (from.length === 0) return false;
    run(from.at(-1));
    to.push(from.pop());
    this.#afterStep();
    return true;
  }

  #apply(changes) {
    for (const change of changes) change.apply();
    this.#afterChange();
  }

  #revert(changes) {
    for (const change of changes.toReversed()) change.revert();
    this.#afterChange();
  }
}

/** Sets a key of a Map. An empty text removes it. */
export function entryChange(map, key, value) {
  const before = map.get(key) ?? '';
  const put = (text) => (text === '' ? map.delete(key) : map.set(key, text));
  return { apply: () => put(value), revert: () => put(before) };
}

export function fieldChange(object, field, value) {
  const before = object[field];
  return { apply: () => (object[field] = value), revert: () => (object[field] = before) };
}
