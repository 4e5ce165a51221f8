name: sizetrack
description: Check wheels against the budgets in pyproject.toml, and write the answer to the job's summary.
inputs:
  wheels:
    description: A folder of wheels, or one wheel.
    default: wheelhouse
  config:
    description: The file that has [tool.sizetrack].
    default: pyproject.toml
  baseline:
    description: A folder of earlier wheels, in place of the baseline of that file.
    default: ""
outputs:
  comment:
    description: The path of the answer, as Markdown.
    value: ${{ steps.check.outputs.comment }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install sizetrack
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/sizetrack" -r "$GITHUB_ACTION_PATH/requirements-light.txt"
    - id: check
      name: Check the wheels
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        WHEELS: ${{ inputs.wheels }}
        CONFIG: ${{ inputs.config }}
        BASELINE: ${{ inputs.baseline }}
      run: |
        comment="$RUNNER_TEMP/sizetrack.md"
        echo "comment=$comment" >> "$GITHUB_OUTPUT"
        export PYTHONPATH="$("$PYTHON" -c 'import os, sys; print(os.pathsep.join(sys.argv[1:]))' "$GITHUB_ACTION_PATH" "$RUNNER_TEMP/sizetrack")"
        status=0
        "$PYTHON" -P -m sizetrack check --markdown "--config=$CONFIG" "--baseline=$BASELINE" -- "$WHEELS" > "$comment" || status=$?
        [ -s "$comment" ] || echo "### Size check could not be run: see the log" > "$comment"
        cat "$comment" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
