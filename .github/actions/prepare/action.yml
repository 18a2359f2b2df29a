name: Prepare
description: Gives a privileged Debian container what the Makefile cannot install for itself.
runs:
  using: composite
  steps:
    - run: scripts/install-packages build cluster
      shell: bash
    # Otherwise Ubuntu's kernel refuses the real kubelets their namespaces, and their tests skip.
    - run: echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
      shell: bash
    - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      with: {init-shell: none}
