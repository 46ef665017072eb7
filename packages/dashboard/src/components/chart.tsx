import type { PlotOptions } from '@observablehq/plot';
import { type ReactNode, type PointerEvent as ReactPointerEvent, useEffect, useRef, useState } from 'react';

export type PlotLibrary = typeof import('./plot.ts');

interface Props {
  label: string;
  /** The chart is redrawn whenever this function changes, so memoize it. */
  options(Plot: PlotLibrary, width: number): PlotOptions;
  /** Called on a click, with the datum under the pointer. */
  onClick?(datum: never): void;
  /** A table with all that the tooltips say, for those who cannot hover. It is rendered when it is opened. */
  children: ReactNode;
}

export const CHART_BOX = { height: 320, marginTop: 30, marginRight: 28, marginBottom: 40, marginLeft: 40 };

export function Chart({ label, options, onClick, children }: Props): ReactNode {
  const wrapper = useRef<HTMLDivElement>(null);
  const [Plot, setPlot] = useState<PlotLibrary>();
  const [width, setWidth] = useState(0);
  const [isTableOpen, setIsTableOpen] = useState(false);
  /** Where the pointer is, or last touched, from the wrapper's corner. */
  const pointer = useRef<{ x: number; y: number } | null>(null);
  const trackPointer = ({ clientX, clientY, currentTarget }: ReactPointerEvent): void => {
    const { x, y } = currentTarget.getBoundingClientRect();
    pointer.current = { x: clientX - x, y: clientY - y };
  };
  useEffect(() => void import('./plot.ts').then(setPlot), []);
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.round(entry?.contentRect.width ?? 0)));
    observer.observe(wrapper.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (!Plot || width === 0) return undefined;
    const chart = Plot.plot({
      width,
      ...CHART_BOX,
      className: 'chart-plot',
      style: { fontSize: '12px' },
      ...options(Plot, width),
    });
    // Plot's own ARIA labels are of no use in a screen reader. The table below the chart has the same data.
    chart.setAttribute('aria-hidden', 'true');
    chart.addEventListener('click', () => chart.value && onClick?.(chart.value as never));
    wrapper.current?.append(chart);
    // New results replace the chart. Tell the new one where the pointer is, so that the tooltip stays open.
    if (pointer.current && wrapper.current) {
      const { x, y } = wrapper.current.getBoundingClientRect();
      const at = { clientX: x + pointer.current.x, clientY: y + pointer.current.y };
      wrapper.current.querySelector('svg.chart-plot')?.dispatchEvent(new PointerEvent('pointermove', at));
    }
    return () => chart.remove();
  }, [Plot, width, options, onClick]);
  return (
    <>
      <div
        ref={wrapper}
        className="chart"
        role="img"
        aria-label={label}
        onPointerDown={trackPointer}
        onPointerMove={trackPointer}
        onPointerLeave={({ pointerType }) => {
          if (pointerType === 'mouse') pointer.current = null;
        }}
      />
      <details onToggle={({ currentTarget }) => setIsTableOpen(currentTarget.open)}>
        <summary className="hint">The chart as a table</summary>
        {isTableOpen && children}
      </details>
    </>
  );
}
