/** An error that becomes an answer. Any other error is a bug, and reaches the web layer. */
export class HttpError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const invalid = (message) => new HttpError(400, message);
export const notFound = (what) => new HttpError(404, `there is no ${what}`);
export const conflict = (message) => new HttpError(409, message);

/** The row, which must exist. */
export function mustGet(db, table, id) {
  const row = db.get(table, id);
  if (!row) throw notFound(`${id} in ${table}`);
  return row;
}
