name: Deploy
description: Upgrades one environment to the binary in dist/release, with the key that `athena install --ci-key` confined.
inputs:
  environment:
    description: staging or prod
    required: true
  host:
    description: The machine's name or address
    required: true
  architecture:
    description: x64 or arm64
    required: true
  ssh-key:
    description: The private half of the environment's deploy key
    required: true
  known-hosts:
    description: The machine's line for known_hosts
    required: true
  tailscale-client-id:
    description: An OAuth client that may add tag:ci devices, if the machine is on a tailnet
    default: ""
  tailscale-secret:
    description: That client's secret
    default: ""
runs:
  using: composite
  steps:
    - if: inputs.tailscale-client-id != ''
      uses: tailscale/github-action@v4
      with:
        oauth-client-id: ${{ inputs.tailscale-client-id }}
        oauth-secret: ${{ inputs.tailscale-secret }}
        tags: tag:ci
    - shell: bash
      env:
        ENVIRONMENT: ${{ inputs.environment }}
        HOST: ${{ inputs.host }}
        ARCHITECTURE: ${{ inputs.architecture }}
        SSH_KEY: ${{ inputs.ssh-key }}
        KNOWN_HOSTS: ${{ inputs.known-hosts }}
      run: |
        (cd dist/release && sha256sum --check SHA256SUMS)
        umask 077
        mkdir -p ~/.ssh
        printf '%s\n' "$SSH_KEY" >~/.ssh/id_ed25519
        printf '%s\n' "$KNOWN_HOSTS" >~/.ssh/known_hosts
        scripts/deploy "athena-$ENVIRONMENT@$HOST" --env "$ENVIRONMENT" --file "dist/release/athena-linux-$ARCHITECTURE"
