import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { dayLabel, draw, type Figure } from "./plot.ts";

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

function Numbers({ dates, series, format }: Figure): VNode {
  const [isOpen, setOpen] = useState(false);
  const row = (date: string, index: number): VNode => (
    <tr key={index}>
      <th scope="row">{dayLabel(Date.parse(date), "numeric")}</th>
      {series.map(({ values: { [index]: value = null } }) => (
        <td class="right">{value === null ? "–" : format(value)}</td>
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
        {figure.series.map(({ label: name, kind, colour, values: { [cursor ?? -1]: value = null } }) => (
          <li key={name}>
            <i class={`${kind} ${colour}`} />
            {name} {value !== null && <b>{figure.format(value)}</b>}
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
