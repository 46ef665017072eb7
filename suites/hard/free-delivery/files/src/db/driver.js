// Stands in for the vendor's driver, which has this interface and no more. Rows are copied on the way in and out.

const copy = (value) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));
const byId = (a, b) => (a.id < b.id ? -1 : 1);

export function createDb(seed) {
  let tables = new Map(
    Object.entries(seed).map(([name, rows]) => [name, new Map(rows.map((row) => [row.id, copy(row)]))]),
  );
  let depth = 0;

  function table(name) {
    if (!tables.has(name)) throw new Error(`no table ${name}`);
    return tables.get(name);
  }

  const db = {
    reads: 0,
    /** Only in this stand-in: how many of the next commits meet a deadlock. */
    deadlocks: 0,

    /** The row with this id, or undefined. */
    get(name, id) {
      db.reads++;
      return copy(table(name).get(id));
    },

    /** The rows with this value in a field, by id. */
    find(name, field, value) {
      db.reads++;
      return copy([...table(name).values()].filter((row) => row[field] === value).sort(byId));
    },

    all(name) {
      db.reads++;
      return copy([...table(name).values()].sort(byId));
    },

    /** Adds or replaces a row. */
    put(name, row) {
      table(name).set(row.id, copy(row));
    },

    remove(name, id) {
      table(name).delete(id);
    },

    /**
     * If `work` throws, its writes are undone. Transactions may be nested. If the outermost meets a deadlock as it
     * commits, its writes are undone and `work` runs again.
     */
    transaction(work) {
      for (;;) {
        const before = new Map([...tables].map(([name, rows]) => [name, new Map(rows)]));
        depth++;
        try {
          const result = work();
          if (depth > 1 || db.deadlocks === 0) return result;
          db.deadlocks--;
          tables = before;
        } catch (error) {
          tables = before;
          throw error;
        } finally {
          depth--;
        }
      }
    },
  };
  return db;
}
