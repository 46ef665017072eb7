// The page's first script. It asks for the views that the address shows, so that the server computes them while the browser
// still loads the app. The app's `useView` takes a response from here if it asks for the same view.
{
  const VIEWS_OF_TABS = {
    '': '/overview',
    '/tests': '/grid',
    '/tests/checks': '/test',
    '/trials': '/trials',
    '/audit': '/audit',
  };
  const responses = new Map();
  const keyOf = (path) => {
    const [view, query] = path.split(/\?(.*)/);
    const params = new URLSearchParams(query);
    params.sort();
    return `${view}?${params}`;
  };
  const request = (path) => {
    const url = new URL(`api/view/${path}`, location.origin + location.pathname);
    responses.set(
      keyOf(path),
      fetch(url).catch(() => undefined),
    );
  };

  const [, run, tab, query = ''] = /^#\/runs\/([\w-]+)([^?]*)(\?.*)?$/.exec(location.hash) ?? [];
  if (run) request(`runs/${run}`);
  if (Object.hasOwn(VIEWS_OF_TABS, tab)) request(`runs/${run}${VIEWS_OF_TABS[tab]}${query}`);
  if (tab === '/failures') request(`runs/${run}/failures${query || '?'}&limit=20`);
  if (tab === '/search' && new URLSearchParams(query).has('text')) request(`search${query}&run=${run}&limit=20`);
  if (tab === '/compare' && new URLSearchParams(query).has('a')) request(`compare${query}&b=${run}`);
  if (/^#\/trends(\?|$)/.test(location.hash)) request('trends');

  // One that the app has not asked for by then is out of date.
  setTimeout(() => responses.clear(), 10_000);
  globalThis.takeFirstResponse = (path) => {
    const response = responses.get(keyOf(path));
    responses.delete(keyOf(path));
    return response;
  };
}
