// Runs in the user's own browser, on the hand-off page.
const base = location.pathname.replace(/\/$/, "");
const SCREEN_MS = 1000;
const INPUTS = {
  username: { type: "text", autocomplete: "username" },
  password: { type: "password", autocomplete: "current-password" },
  code: { type: "text", autocomplete: "one-time-code" },
  text: { type: "text", autocomplete: "off" },
  checkbox: { type: "checkbox" },
};

const element = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

let view;
let over = false;

function tell(id, text) {
  Object.assign(element(id), { textContent: text, hidden: !text });
}

function end(title, text) {
  over = true;
  document
    .querySelector("main")
    .replaceChildren(make("section", { className: "card stack" }, make("h1", {}, title), make("p", {}, text)));
}

function cautionFor({ origin, site, asked }) {
  if (!origin) return "";
  const cautions = [
    site !== asked && `This is not ${asked}, which the link was for.`,
    origin.startsWith("http:") && "This site is not encrypted.",
    origin.includes("xn--") && "Its name has letters that can imitate others.",
  ];
  return cautions.filter(Boolean).join(" ");
}

function fieldFor({ ref, kind, name, checked = false }) {
  const input = make("input", {
    ...INPUTS[kind],
    name: ref,
    defaultChecked: checked,
    autocapitalize: "off",
    spellcheck: false,
  });
  return make("label", {}, name || "Unnamed field", input);
}

function buttonFor({ ref, kind, name }) {
  const leads = kind === "button" && /^(sign.?in|log.?in|continue|next|verify|submit|confirm)$/i.test(name.trim());
  return make("button", { type: "button", className: leads ? "primary" : "", onclick: () => submit(ref) }, name);
}

function show(next) {
  // Drawing the same fields again would wipe what is being typed.
  if (JSON.stringify(next) === JSON.stringify(view)) return;
  view = next;
  const ofKind = (...kinds) => view.controls.filter(({ kind }) => kinds.includes(kind));
  tell("origin", view.origin || "No page is open");
  tell("caution", cautionFor(view));
  tell("site", view.site || "this site");
  element("fields").replaceChildren(...ofKind(...Object.keys(INPUTS)).map(fieldFor));
  element("buttons").replaceChildren(...ofKind("button").map(buttonFor));
  element("links").replaceChildren(...ofKind("link").map(buttonFor));
  element("form").hidden = view.controls.length === 0;
  element("done").className = ofKind("username", "password", "code").length === 0 ? "primary" : "";
}

async function request(path, options) {
  const response = await fetch(`${base}/${path}`, options);
  if (response.status === 404 && !over) end("This link no longer works", "Ask in the chat for a new one.");
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

const refresh = async () => show(await (await request("controls")).json());

async function act(action, body = {}) {
  element("work").disabled = true;
  tell("problem", "");
  tell("status", action === "start" ? "Opening the site…" : "Working…");
  try {
    const answer = await (await request(action, { method: "POST", body: JSON.stringify(body) })).json();
    if (action === "done") end(`Signed in to ${answer.site}`, "Go back to the chat and say that you are done.");
    else show(answer);
  } catch (error) {
    if (over) return;
    tell(
      "problem",
      error.message.replace(/^./, (first) => first.toUpperCase()),
    );
    await refresh().catch(() => {});
  }
  if (over) return;
  element("work").disabled = false;
  tell("status", "");
}

/** A field left empty is left alone, since the site may have filled it. */
function submit(button) {
  const fills = [...element("fields").querySelectorAll("input")].flatMap((input) => {
    if (input.type !== "checkbox") return input.value ? [{ ref: input.name, value: input.value }] : [];
    return input.checked === input.defaultChecked ? [] : [{ ref: input.name, value: input.checked }];
  });
  void act("submit", { origin: view.origin, fills, button });
}

async function showScreen() {
  const response = await request("screen");
  const screen = element("screen");
  const old = screen.src;
  Object.assign(screen, { src: URL.createObjectURL(await response.blob()), hidden: false });
  URL.revokeObjectURL(old);
  if (response.headers.get("x-origin") !== view?.origin) await refresh();
}

function onSubmit(id, handle) {
  element(id).onsubmit = (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(event.target)));
    event.target.reset();
  };
}

element("form").onkeydown = (event) => {
  if (event.key !== "Enter" || event.target.localName !== "input") return;
  event.preventDefault();
  submit();
};
onSubmit("type", ({ text }) => act("type", { origin: view?.origin, text }));
onSubmit("open", ({ url }) => act("open", { url }));
element("done").onclick = () => act("done", { origin: view?.origin });
element("refresh").onclick = () => act("start");
element("screen").onclick = ({ offsetX, offsetY, target }) => {
  if (!element("work").disabled)
    void act("click", { x: offsetX / target.offsetWidth, y: offsetY / target.offsetHeight });
};
for (const button of document.querySelectorAll("[data-key]"))
  button.onclick = () => act("press", { key: button.dataset.key });
for (const button of document.querySelectorAll("[data-scroll]"))
  button.onclick = () => act("scroll", { direction: button.dataset.scroll });

await act("start");
while (!over) {
  // A picture that fails is replaced by the next.
  if (!document.hidden && !element("work").disabled) await showScreen().catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, SCREEN_MS));
}
