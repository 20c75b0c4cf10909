// Listing and forgetting saved sign-ins, by command and by route.
import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { User } from "../../store/users.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";
import { SavedSignIn, type SignIns } from "./sign-ins.ts";

export function savedSignIns(
  signIns: SignIns,
  computers: Computers | undefined,
): Required<Pick<Feature, "commands" | "routes" | "export">> {
  const forget = async (user: User, site: string): Promise<void> => {
    const sessions = signIns.forget(user.id, site.toLowerCase());
    if (!sessions) throw notFound("you have no saved sign-in to that site; /signins lists them");
    // Their browsers may hold its cookies still.
    for (const id of sessions) await computers?.stop(id, "the user took back a sign-in");
  };
  return {
    export: (user) => ({ sign_ins: signIns.list(user.id) }),
    commands: [
      {
        name: "signins",
        usage: "[forget SITE]",
        summary: "List your saved sign-ins to websites, or forget one",
        async run({ user, args }) {
          const site = /^forget\s+(\S+)$/i.exec(args)?.[1];
          if (site) {
            await forget(user, site);
            return { text: `Your sign-in to ${site} is forgotten. To end it on the site as well, sign out there.` };
          }
          if (args) throw invalid("send /signins, or /signins forget SITE");
          const sites = signIns.list(user.id).map((saved) => saved.site);
          if (sites.length === 0) return { text: "You have no saved sign-ins." };
          return { text: `Your saved sign-ins:\n${sites.join("\n")}\n\n/signins forget SITE forgets one.` };
        },
      },
    ],
    routes: [
      route({
        method: "GET",
        path: "/sign-ins",
        summary: "The sites that you have a saved sign-in to",
        answer: v.object({ sign_ins: v.array(SavedSignIn) }),
        handle: ({ user }) => ({ sign_ins: signIns.list(user.id) }),
      }),
      route({
        method: "DELETE",
        path: "/sign-ins/:site",
        summary: "Forget a saved sign-in",
        async handle({ user, param }) {
          await forget(user, param("site"));
          return new Response(null, { status: 204 });
        },
      }),
    ],
  };
}
