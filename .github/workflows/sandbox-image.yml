name: Sandbox image
on:
  push:
    branches: [main]
    paths: ["sandbox-image/**", ".github/workflows/sandbox-image.yml"]
  pull_request:
    paths: ["sandbox-image/**"]
  workflow_dispatch:
permissions:
  contents: read
  packages: write
jobs:
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag athena-sandbox sandbox-image
      - run: bash sandbox-image/check.sh athena-sandbox
      - name: Publish
        if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
        env:
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/athena-sandbox
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for tag in "$GITHUB_SHA" latest; do
            docker tag athena-sandbox "$image:$tag"
            docker push "$image:$tag"
          done
