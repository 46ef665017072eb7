export class NotFoundError extends Error {
  name = 'NotFoundError';
}

export class TimeoutError extends Error {
  name = 'TimeoutError';
}

export class ClosedError extends Error {
  name = 'ClosedError';
}
