import { type ReactElement, useLayoutEffect, useState } from 'react';
import { attempt } from '../../src/internal/attempt.js';

const KEY = 'loopchart-theme';
const YEAR_S = 31_536_000;

/** A cookie holds for every port, and each launch takes a new one. An exported file can have only local storage. */
function remembered(): string {
  return attempt(() => new RegExp(`${KEY}=(light|dark)`).exec(document.cookie)?.[1] ?? localStorage.getItem(KEY)) ?? '';
}

function remember(theme: string): void {
  document.cookie = `${KEY}=${theme}; max-age=${YEAR_S}; samesite=strict`;
  localStorage.setItem(KEY, theme);
}

export function ThemeButton(): ReactElement {
  const [theme, setTheme] = useState(remembered);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  const switchTheme = (): void => {
    const next = (theme ? theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches) ? 'light' : 'dark';
    setTheme(next);
    attempt(() => remember(next));
  };
  return (
    <button type="button" onClick={switchTheme}>
      Theme
    </button>
  );
}
