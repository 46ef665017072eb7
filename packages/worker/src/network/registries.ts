const REGISTRY_VARIABLES = /^(npm_config_registry|pip_(extra_)?index_url|(https?|no)_proxy)$/i;

/** The worker's registry and proxy settings, which install scripts and builds get, and no image keeps. */
export function registrySettings(): Record<string, string> {
  const settings = Object.entries(process.env).filter(([name]) => REGISTRY_VARIABLES.test(name));
  return Object.fromEntries(settings) as Record<string, string>;
}
