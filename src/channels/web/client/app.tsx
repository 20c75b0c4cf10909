import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Me } from "../../http/shapes.ts";
import { hasCode, SIGNED_OUT, send } from "./api.ts";
import { explain } from "./format.ts";
import { usePlace, useResource, useWindowEvent } from "./hooks.ts";
import { SecretLink } from "./lists/secrets.tsx";
import { Shell } from "./shell.tsx";
import { claimTab } from "./tab.ts";
import { Logo } from "./ui/icon.tsx";
import { useTitle } from "./ui/page.tsx";
import { Failure } from "./ui/states.tsx";
import { Toasts, toast } from "./ui/toasts.tsx";

function SignIn(): VNode {
  useTitle("Sign in");
  return (
    <main class="sign-in">
      <div class="card">
        <Logo />
        <h1>Sign in to Athena</h1>
        <p class="muted">There is no password. Get a one-time link in either of these ways, and open it here.</p>
        <dl>
          <dt>Where Athena runs</dt>
          <dd>
            <code>athena open</code>
          </dd>
          <dt>In your messenger</dt>
          <dd>
            <code>/web</code>
          </dd>
        </dl>
      </div>
    </main>
  );
}

/** Takes the code out of the address and the history, whether or not it works. */
function Redeem({ code }: { code: string }): null {
  useEffect(() => {
    send("POST", "/login", { code })
      .catch((error: unknown) => toast({ text: explain(error) }))
      .finally(() => location.replace("#/"));
  }, [code]);
  return null;
}

function Gate({ place }: { place: string[] }): VNode | null {
  const me = useResource<Me>("/me");
  const [isSignedOut, setSignedOut] = useState(false);
  useWindowEvent(SIGNED_OUT, () => setSignedOut(true));
  const isOwnTab = useMemo(() => me.data && claimTab(me.data), [me.data]);
  // Behind a proxy that named nobody, the API says `invalid`.
  if (isSignedOut || hasCode(me.error, "invalid")) return <SignIn />;
  if (me.data) return isOwnTab ? <Shell me={me.data} place={place} /> : null;
  return me.error ? (
    <main class="sign-in">
      <Failure error={me.error} retry={me.reload} />
    </main>
  ) : null;
}

export function App(): VNode {
  const place = usePlace();
  const [view, code = ""] = place;
  if (view === "secret") return <SecretLink key={code} code={code} />;
  return (
    <>
      {view === "login" ? <Redeem code={code} /> : <Gate place={place} />}
      <Toasts />
    </>
  );
}
