import { describe, test } from "bun:test";
import { fakeOpenSandbox } from "../support/fake-opensandbox.ts";
import { NO_BUBBLEWRAP, testBackend } from "../support/sandbox.ts";
import { contract } from "./contract.ts";

for (const dialect of ["old", "1.2"]) {
  describe.skipIf(NO_BUBBLEWRAP)(`OpenSandbox keeps the contract, with ${dialect} streams`, () =>
    contract(test, () => testBackend(fakeOpenSandbox({ dialect }).env)),
  );
}
