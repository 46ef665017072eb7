import { type PlotOptions, plot } from '@observablehq/plot';
import { type ReactNode, useEffect, useRef, useState } from 'react';

interface Props {
  label: string;
  /** It is drawn again when this function changes. */
  options(width: number): PlotOptions;
  /** Gets the datum under the pointer. */
  onPick?(datum: never): void;
}

export function Chart({ label, options, onPick }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.round(entry?.contentRect.width ?? 0)));
    observer.observe(frame.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (width === 0) return undefined;
    const drawn = plot({
      width,
      height: 320,
      marginBottom: 40,
      className: 'chart-plot',
      style: { fontSize: '12px' },
      ...options(width),
    });
    // The marks' own labels mean nothing to a listener, who has the table beside the chart.
    drawn.setAttribute('aria-hidden', 'true');
    drawn.addEventListener('click', () => drawn.value && onPick?.(drawn.value as never));
    frame.current?.append(drawn);
    return () => drawn.remove();
  }, [width, options, onPick]);
  return <div ref={frame} className="chart" role="img" aria-label={label} />;
}
