import { type ReactNode, useLayoutEffect, useState } from 'react';

const KEY = 'evalfarm-theme';

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(storedTheme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    storedTheme(theme);
  }, [theme]);
  return (
    <select aria-label="Theme" className="theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">System</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

/**
 * Saves `theme` if given, and returns the saved theme. localStorage may throw, as for a published page in a sandboxed
 * frame.
 */
function storedTheme(theme?: string): string {
  try {
    if (theme) localStorage.setItem(KEY, theme);
    return localStorage.getItem(KEY) ?? 'system';
  } catch {
    return 'system';
  }
}
