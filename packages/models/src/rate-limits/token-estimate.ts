/** The guess before any call has been seen: a token is three or four bytes. */
const PRIOR_TOKENS_PER_BYTE = 0.3;
/** The prior rate dominates until the variance of the request sizes reaches about this. */
const PRIOR_VARIANCE = 100 ** 2;
/** The fit follows about the last twenty calls, so that it keeps up when the tests change. */
const MIN_WEIGHT = 0.05;

/**
 * Estimates a call's tokens from its size, by a linear fit to this worker's recent calls. Input tokens grow with the
 * request, and output tokens do not.
 */
export class TokenEstimate {
  private calls = 0;
  private meanBytes = 0;
  private meanTokens = 0;
  private variance = 0;
  private covariance = 0;

  of(requestBytes: number): number {
    const slope = (this.covariance + PRIOR_VARIANCE * PRIOR_TOKENS_PER_BYTE) / (this.variance + PRIOR_VARIANCE);
    // A few odd calls can give any slope, but a byte is never more than one token.
    return Math.max(1, this.meanTokens + Math.min(1, Math.max(0, slope)) * (requestBytes - this.meanBytes));
  }

  learn(requestBytes: number, tokens: number): void {
    const weight = Math.max(MIN_WEIGHT, 1 / ++this.calls);
    const [deltaBytes, deltaTokens] = [requestBytes - this.meanBytes, tokens - this.meanTokens];
    this.meanBytes += weight * deltaBytes;
    this.meanTokens += weight * deltaTokens;
    this.variance = (1 - weight) * (this.variance + weight * deltaBytes * deltaBytes);
    this.covariance = (1 - weight) * (this.covariance + weight * deltaBytes * deltaTokens);
  }
}
