import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { dayLabel, draw, type Figure, type Series } from "./plot.ts";

export function Panel({
  title,
  control,
  children,
}: {
  title: string;
  control?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {control}
      </header>
      {children}
    </section>
  );
}

interface ChoiceProps {
  label: string;
  options: ReadonlyArray<readonly [value: string, text: string]>;
  value: string;
  onChange(value: string): void;
}

export function Choice({ label, options, value, onChange }: ChoiceProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {options.map(([own, text]) => (
        <option key={own} value={own}>
          {text}
        </option>
      ))}
    </select>
  );
}

function reading({ format }: Figure, { values, wordings }: Series, index: number): string | undefined {
  const value = values[index] ?? null;
  return wordings?.[index] ?? (value === null ? undefined : format(value));
}

function Numbers(figure: Figure): VNode {
  const { dates, series } = figure;
  const [isOpen, setOpen] = useState(false);
  const row = (date: string, index: number): VNode => (
    <tr key={index}>
      <th scope="row">{dayLabel(Date.parse(date), "numeric")}</th>
      {series.map((one) => (
        <td class="right">{reading(figure, one, index) ?? "–"}</td>
      ))}
    </tr>
  );
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary class="muted">Show the numbers</summary>
      {isOpen && (
        <div class="table" tabIndex={0}>
          <table>
            <thead>
              <tr>
                <th>Day</th>
                {series.map(({ label }) => (
                  <th class="right">{label}</th>
                ))}
              </tr>
            </thead>
            <tbody>{dates.map(row).reverse()}</tbody>
          </table>
        </div>
      )}
    </details>
  );
}

function Plot({ figure, label }: { figure: Figure; label: string }): VNode {
  const host = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  useLayoutEffect(() => {
    const box = host.current;
    if (!box) return undefined;
    const plot = draw(box, figure, setCursor);
    const redraw = (): void => plot.setSize({ width: box.clientWidth, height: plot.height });
    const sizes = new ResizeObserver(redraw);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    sizes.observe(box);
    scheme.addEventListener("change", redraw);
    return () => {
      sizes.disconnect();
      scheme.removeEventListener("change", redraw);
      plot.destroy();
    };
  }, [figure]);
  const date = figure.dates[cursor ?? -1];
  return (
    <>
      <div ref={host} class="plot" role="img" aria-label={label} />
      <ul class="legend muted">
        {figure.series.map((one) => (
          <li key={one.label}>
            <i class={`${one.kind} ${one.colour}`} />
            {one.label} <b>{reading(figure, one, cursor ?? -1)}</b>
          </li>
        ))}
        {date && <li class="day">{dayLabel(Date.parse(date))}</li>}
      </ul>
    </>
  );
}

/** The one figure that matters, the picture, and the same numbers as a table for those who cannot see it. */
export function Chart({ headline, caption, ...figure }: Figure & { headline: string; caption: string }): VNode {
  return (
    <>
      <p class="headline">
        <b>{headline}</b> <span class="muted">{caption}</span>
      </p>
      <Plot figure={figure} label={`Chart of ${figure.series.map(({ label }) => label).join(", ")}`} />
      <Numbers {...figure} />
    </>
  );
}
