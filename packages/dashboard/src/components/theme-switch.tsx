import { type ReactNode, useLayoutEffect, useState } from 'react';
import { remember, remembered } from '../storage.ts';

const KEY = 'evalfarm-theme';

export function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(() => remembered(KEY) ?? 'system');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    remember(KEY, theme);
  }, [theme]);
  return (
    <select aria-label="Theme" className="theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="system">System</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
