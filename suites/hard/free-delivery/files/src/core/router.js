import { HttpError, invalid, notFound } from './errors.js';

const LOCALE = /^[a-z]{2}(-[A-Z]{2})?$/;

function match(pattern, segments) {
  const parts = pattern.split('/');
  if (parts.length !== segments.length) return undefined;
  const params = {};
  for (const [index, part] of parts.entries()) {
    if (part.startsWith(':')) params[part.slice(1)] = segments[index];
    else if (part !== segments[index]) return undefined;
  }
  return params;
}

function segmentsOf(pathname) {
  try {
    return pathname.split('/').map(decodeURIComponent);
  } catch {
    throw invalid('the path is not well encoded');
  }
}

function authorize(access, customer) {
  if (access !== 'anyone' && !customer) throw new HttpError(401, 'sign in first');
  if (access === 'staff' && !customer.isStaff) throw new HttpError(403, 'this is for staff');
}

/** How the catalogue looks to whoever asks. Staff also see what is not published. */
function viewOf(query, customer) {
  const locale = query.get('locale') ?? 'en';
  if (!LOCALE.test(locale)) throw invalid(`${locale} is not a locale`);
  return {
    locale,
    currency: query.get('currency') ?? 'GBP',
    group: customer?.group ?? 'retail',
    preview: customer?.isStaff ?? false,
  };
}

/** `?omit=text,rating` spares small screens what they do not show. */
function omit(body, query) {
  for (const field of query.get('omit')?.split(',') ?? []) delete body[field];
  return body;
}

export function createRouter(shop, routes) {
  return function dispatch({ method, url, token, body = {} }) {
    const { pathname, searchParams: query } = new URL(url, 'http://localhost');
    const segments = segmentsOf(pathname);
    for (const [verb, pattern, access, handler] of routes) {
      const params = verb === method && match(pattern, segments);
      if (!params) continue;
      const customer = token ? shop.sessions.customerOf(token) : undefined;
      authorize(access, customer);
      const request = { params, query, body, token, customer, view: viewOf(query, customer) };
      if (method === 'GET') return { status: 200, body: omit(handler(shop, request), query) };
      return { status: 200, body: shop.db.transaction(() => handler(shop, request)) };
    }
    throw notFound(`${method} ${pathname}`);
  };
}
