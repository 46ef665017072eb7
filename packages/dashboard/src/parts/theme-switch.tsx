import { type ReactNode, useLayoutEffect, useState } from 'react';

const KEY = 'evalfarm-theme';

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(stored);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    stored(theme);
  }, [theme]);
  return (
    <select aria-label="Theme" className="theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

/** A published page may be shown in a frame that is denied storage. */
function stored(theme?: string): string {
  try {
    if (theme) localStorage.setItem(KEY, theme);
    return localStorage.getItem(KEY) ?? 'system';
  } catch {
    return 'system';
  }
}
