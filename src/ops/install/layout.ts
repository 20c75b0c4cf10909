import { join } from "node:path";
import { invalid } from "../../base/errors.ts";

const PORTS = { prod: 18080, staging: 18081 };
export type Environment = keyof typeof PORTS;

/** Everything that belongs to one environment. Two environments share nothing. */
export interface Layout {
  environment: Environment;
  /** Of the user, the unit and the command. */
  name: string;
  address: string;
  /** The user's login folder. Root owns it, so the service cannot give itself SSH keys. */
  login: string;
  authorizedKeys: string;
  /** The user owns this one, so that an upgrade needs no root; the running service sees it read-only. */
  bin: string;
  binary: string;
  home: string;
  unit: string;
  command: string;
}

export function layoutOf(environment: Environment, root: string): Layout {
  // These paths go unquoted into a unit and a shell script.
  if (!/^\/[\w./-]*$/.test(root)) throw invalid("--root must be an absolute path of letters, digits and . _ - /");
  const name = `athena-${environment}`;
  const login = join(root, "opt", name);
  return {
    environment,
    name,
    address: `127.0.0.1:${PORTS[environment]}`,
    login,
    authorizedKeys: join(login, ".ssh/authorized_keys"),
    bin: join(login, "bin"),
    binary: join(login, "bin/athena"),
    home: join(root, "var/lib", name),
    unit: join(root, "etc/systemd/system", `${name}.service`),
    command: join(root, "usr/local/bin", name),
  };
}
