import { render } from "preact";
import { App } from "./app.tsx";

/** A first click can move the rows or swap the button, so the second of a pair would land on something else. */
function ignoreDoubleClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button, a"))) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreDoubleClick, { capture: true });
render(<App />, document.body);
