// A site whose sign-in takes a password and then a code, and which keeps a cookie and some local storage.
import { resolve } from "node:path";
import { localSite, SANDBOX_ENV } from "./sandbox.ts";

export const BROWSER_ENV = {
  ...SANDBOX_ENV,
  ATHENA_SANDBOX_ALLOWED_HOSTS: "site.test=127.0.0.1,provider.test=127.0.0.1",
  ATHENA_BROWSER_PATH: resolve(import.meta.dir, "../../node_modules/.bin/agent-browser"),
};

/** The password starts like a flag, and holds what a shell would expand. */
export const ACCOUNT = { email: "ada@site.test", password: `--json c0rrect $(horse) "é"`, code: "481516" };
export const COOKIE = "session-cookie-2342";

const page = (body, headers = {}) =>
  new Response(
    `<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Owl Club</title>${body}`,
    {
      headers: { "content-type": "text/html", ...headers },
    },
  );

const FIRST = `<h1>Owl Club</h1><form method="post" action="/code">
<p><label>Email <input type="email" name="email"></label><p><label>Secret word <input type="password" name="password"></label>
<p><label><input type="checkbox" name="remember"> Remember me</label><p><button>Continue</button></form><a href="/help">&lt;b&gt;Help&lt;/b&gt;</a>`;
const SECOND = `<form method="post" action="/welcome"><label>Verification code <input name="code"></label><button>Verify</button></form>`;

export function twoStepSite() {
  const site = localSite(async (request, { pathname, hostname }) => {
    if (hostname === "provider.test") return page("The provider", { "set-cookie": "provider=other-cookie" });
    const form = request.method === "POST" ? Object.fromEntries(await request.formData()) : {};
    site.forms.push(form);
    if (pathname === "/code" && form.email === ACCOUNT.email && form.password === ACCOUNT.password) return page(SECOND);
    if (pathname === "/welcome" && form.code === ACCOUNT.code)
      return page(`<h1>Welcome</h1><script>localStorage.name = "Ada"</script>`, {
        "set-cookie": `id=${COOKIE}; HttpOnly`,
      });
    const signedIn = request.headers.get("cookie")?.includes(COOKIE);
    return page(signedIn ? `<h1>Signed in as <script>document.write(localStorage.name)</script></h1>` : FIRST);
  });
  site.forms = [];
  return site;
}
