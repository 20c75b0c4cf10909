name: CI
on:
  push:
    branches: ["**"]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # Debian, whose names .ci/packages uses. The sandbox's tests need namespaces of their own.
    container:
      image: node:24-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run

  build:
    if: github.event_name == 'push' && github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: npm run release
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  staging:
    if: vars.DEPLOY_HOST != '' && vars.DEPLOY_MODE != 'direct'
    needs: build
    runs-on: ubuntu-24.04
    environment: staging
    concurrency: staging
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: dist/release
      - uses: ./.github/actions/deploy
        with:
          environment: staging
          host: ${{ vars.DEPLOY_HOST }}
          architecture: ${{ vars.DEPLOY_ARCH || 'x64' }}
          ssh-key: ${{ secrets.DEPLOY_KEY }}
          known-hosts: ${{ vars.DEPLOY_KNOWN_HOSTS }}
          tailscale-client-id: ${{ secrets.TS_OAUTH_CLIENT_ID }}
          tailscale-secret: ${{ secrets.TS_OAUTH_SECRET }}
