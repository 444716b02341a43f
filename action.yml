name: skillpulse
description: Run a library of agent skills in sandboxes, and fail on what got worse by a skill's fault
branding: { icon: activity, color: green }
inputs:
  path:
    description: The folder that holds the skills
    default: .
  baseline:
    description: A file from `skillpulse baseline save`
    default: ""
  fail-on:
    description: fatal, error, warning, regression or unverified, or several with commas between. The default is regression with a baseline, and fatal without
    default: ""
  min-coverage:
    description: Fail if less than this share of a skill was measured, from 0 to 1, such as 0.8
    default: ""
  changed-since:
    description: Scan only the skills affected since this git ref. It needs `fetch-depth` 0 in the checkout
    default: ""
  arguments:
    description: More flags for `skillpulse scan`, separated by spaces
    default: ""
  out:
    description: The report folder. It also gets summary.md and report.sarif
    default: skillpulse-report
  allow-user-namespaces:
    description: With true, lift Ubuntu's ban on user namespaces with sudo, for the full sandbox. Otherwise the machine is left as it is
    default: "false"
runs:
  using: composite
  steps:
    - name: Install skillpulse
      shell: bash
      # Not in the scanned repository, whose rust-toolchain and .cargo would steer the build.
      working-directory: ${{ github.action_path }}
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
        TAG: ${{ github.action_ref }}
      run: |
        if command -v skillpulse; then exit 0; fi
        own=$RUNNER_TEMP/skillpulse
        if ! { [ -n "$TAG" ] && gh release download "$TAG" --repo "$REPOSITORY" --pattern '*.whl' --dir "$own/wheels" &&
          python3 -m venv "$own" && "$own/bin/pip" install --isolated --no-index --find-links "$own/wheels" skillpulse; }; then
          cargo install --locked --path . --root "$own"
        fi
        mkdir -p "$own/path"
        ln -sf "$own/bin/skillpulse" "$own/path"
        echo "$own/path" >> "$GITHUB_PATH"
    - name: Allow user namespaces
      if: inputs.allow-user-namespaces == 'true'
      shell: bash
      run: sudo sysctl -e kernel.apparmor_restrict_unprivileged_userns=0
    - name: Scan
      shell: bash
      env:
        SKILLS: ${{ inputs.path }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        MIN_COVERAGE: ${{ inputs.min-coverage }}
        SINCE: ${{ inputs.changed-since }}
        MORE: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
      run: |
        read -ra flags <<< "$MORE"
        gate=${BASELINE:+regression}
        read -rd '' -a gates <<< "${FAIL_ON//,/ }" || true
        for one in "${gates[@]:-${gate:-fatal}}"; do flags+=(--fail-on "$one"); done
        flags+=(${BASELINE:+--baseline "$BASELINE"} ${SINCE:+--changed-since "$SINCE"} ${MIN_COVERAGE:+--min-coverage "$MIN_COVERAGE"})
        code=0
        skillpulse scan --format github --out "$OUT" "${flags[@]}" -- "$SKILLS" || code=$?
        if [ "$code" != 2 ]; then
          skillpulse render "$OUT" --format sarif > "$OUT/report.sarif"
          skillpulse render "$OUT" --format markdown | tee "$OUT/summary.md" >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$code"
