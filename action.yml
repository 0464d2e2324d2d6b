name: perfgate
description: Check that a change is correct and not slower than its base. Needs no token.

inputs:
  against:
    description: >-
      The base, as a git ref or a directory. `auto` takes the target of a pull request or merge queue, or the
      commit before a push. `none` checks the suites' own bounds only.
    default: auto
  shard:
    description: This job's part of the gate, as I/N. The verdict then comes from `perfgate merge`.
    default: ""
  arguments:
    description: More arguments for `perfgate run`, one on each line. No shell reads them.
    default: ""
  working-directory:
    description: Where the project is.
    default: .
  install-only:
    description: Set to `true` to put `perfgate` on PATH for later steps, and run nothing.
    default: "false"

outputs:
  report:
    description: The path of the report. It is outside the checkout.
    value: ${{ steps.gate.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false # The project keeps its own Python.

    - id: install
      name: Install perfgate from this action's own source
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/perfgate.XXXXXX")
        "$PYTHON" -m venv "$home/venv"
        "$home/venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        mkdir "$home/bin"
        ln -s "$home/venv/bin/perfgate" "$home/bin/perfgate"
        echo "$home/bin" >> "$GITHUB_PATH"

    - id: gate
      name: Run the gate
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGAINST: ${{ inputs.against }}
        SHARD: ${{ inputs.shard }}
        ARGUMENTS: ${{ inputs.arguments }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        if [[ $AGAINST == auto ]]; then
          if [[ $GITHUB_BASE_REF ]]; then
            AGAINST=origin/$GITHUB_BASE_REF
          elif [[ $QUEUE_BASE ]]; then
            AGAINST=$QUEUE_BASE
          elif [[ $BEFORE =~ [^0] ]]; then # All zeros stand for a new branch.
            AGAINST=$BEFORE
            # After a forced push, no branch leads to it.
            git cat-file -e "$BEFORE" || git fetch --quiet origin "$BEFORE"
          elif [[ $DEFAULT_BRANCH && $GITHUB_REF_NAME != "$DEFAULT_BRANCH" ]]; then
            AGAINST=origin/$DEFAULT_BRANCH
          else
            AGAINST=HEAD~1
          fi
        fi

        report=$(mktemp -d "$RUNNER_TEMP/perfgate.XXXXXX")/report${SHARD:+-${SHARD//\//-of-}}.json
        echo "report=$report" >> "$GITHUB_OUTPUT"
        words=(--output "$report")
        [[ $AGAINST == none ]] || words+=(--against "$AGAINST")
        [[ -z $SHARD ]] || words+=(--shard "$SHARD")
        while read -r argument; do
          [[ -z $argument ]] || words+=("$argument")
        done <<< "${ARGUMENTS//$'\r'/}"
        perfgate run "${words[@]}"
