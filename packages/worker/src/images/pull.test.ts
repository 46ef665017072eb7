import { expect, test } from 'vitest';
import { classifyPullFailure } from './pull.ts';

test.each([
  ['toomanyrequests: You have reached your pull rate limit', 'transient'],
  ['unexpected status from HEAD request to https://host/v2/a/manifests/1: 429 Too Many Requests', 'transient'],
  ['received unexpected HTTP status: 503 Service Unavailable', 'transient'],
  ['Get "https://host/v2/denied/manifests/1": net/http: TLS handshake timeout', 'transient'],
  ['read tcp 10.0.0.1:1->10.0.0.2:443: read: connection reset by peer', 'transient'],
  ['unexpected EOF', 'transient'],
  ['manifest for user/timeout:1 not found: manifest unknown: manifest unknown', 'missing'],
  ['manifest for timeout:429 not found: manifest unknown', 'missing'],
  ["pull access denied for a, repository does not exist or may require 'docker login'", 'missing'],
  ['Head "https://host/v2/a/manifests/1": no basic auth credentials', 'denied'],
  ['failed to register layer: write /usr/lib/a: no space left on device', 'full'],
  ['no matching manifest for linux/arm64 in the manifest list entries', 'platform'],
  ['dial tcp: lookup nowhere.invalid: no such host', 'other'],
  ['invalid reference format', 'other'],
])('"%s" is %s', (reason, kind) => {
  expect(classifyPullFailure(reason).kind).toBe(kind);
});
