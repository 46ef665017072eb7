// After a failure, this waits for the running tasks before it rejects.
export const mapLimit = async (items, limit, task) => {
  const running = new Set();
  const all = [];
  const errors = [];
  for (const item of items) {
    if (running.size >= limit) await Promise.race(running);
    if (errors.length > 0) break;
    const call = (async () => task(item))()
      .catch((error) => errors.push(error))
      .finally(() => running.delete(call));
    running.add(call);
    all.push(call);
  }
  const results = await Promise.all(all);
  if (errors.length > 0) throw errors[0];
  return results;
};
