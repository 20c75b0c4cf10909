// The entry of a script of its own, which a page fetches only when it has a formula to show.
export { default } from "temml";

document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href: "temml.css" }));
