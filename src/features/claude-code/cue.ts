import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  claude, coding, code, codebase, repo, repository, branch, refactor*, debug*, bug, bugs, implement*, tests,
  test suite, pull request, compile*, lint*, the build, endpoint, dependencies, typescript, javascript, react, cli,
  an app, my app, web app, build me, my project, the project
`);
