# Nothing is built here: prod gets the very file that main built, tested and gave to staging.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      actions: read
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - name: Fetch this commit's build, once its run on main has passed
        run: |
          run=$(gh run list --workflow ci.yml --branch main --event push --commit "$(git rev-parse HEAD)" --json databaseId --jq '.[0].databaseId // empty')
          gh run watch "${run:?this commit was never pushed to main}" --exit-status >/dev/null
          gh run download "$run" --name release --dir dist/release
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes

  prod:
    if: vars.DEPLOY_HOST != ''
    needs: publish
    runs-on: ubuntu-24.04
    environment: prod
    concurrency: prod
    steps:
      - uses: actions/checkout@v5
      - run: gh release download "$GITHUB_REF_NAME" --dir dist/release
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: ./.github/actions/deploy
        with:
          environment: prod
          host: ${{ vars.DEPLOY_HOST }}
          architecture: ${{ vars.DEPLOY_ARCH || 'x64' }}
          ssh-key: ${{ secrets.DEPLOY_KEY }}
          known-hosts: ${{ vars.DEPLOY_KNOWN_HOSTS }}
          tailscale-client-id: ${{ secrets.TS_OAUTH_CLIENT_ID }}
          tailscale-secret: ${{ secrets.TS_OAUTH_SECRET }}
