import { HttpError, invalid } from '../core/errors.js';

const MAX_REQUESTS = 100;

/** Runs requests in order, as the same member of staff. If one fails, the router undoes them all. */
export function runBatch(shop, { body, token }) {
  if (!Array.isArray(body.requests) || body.requests.length > MAX_REQUESTS) {
    throw invalid(`requests must be a list of at most ${MAX_REQUESTS}`);
  }
  const answers = body.requests.map((request, index) => {
    try {
      return shop.dispatch({ ...request, token }).body;
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      throw new HttpError(error.status, `request ${index + 1}: ${error.message}`);
    }
  });
  return { answers };
}
