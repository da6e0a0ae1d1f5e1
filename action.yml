name: proof-audit
description: Audits the proofs in a repository, annotates the lines that fail, and keeps the report.

inputs:
  paths:
    description: Documents or folders, one per line. By default those of pyproject.toml, or proofs/.
    default: ""
  require:
    description: With `proved`, a step that is only `tested` fails the job.
    default: ""
  artifact:
    description: The name under which the report is kept.
    default: proof-audit-report

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      with:
        python-version: "3.12"
    - run: python -m pip install --quiet "$GITHUB_ACTION_PATH"
      shell: bash
    - name: Audit
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        REQUIRE: ${{ inputs.require }}
      run: |
        paths=()
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$PATHS"
        proof-audit check --github --html "$RUNNER_TEMP/proof-audit.html" ${REQUIRE:+--require "$REQUIRE"} -- "${paths[@]}"
    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/proof-audit.html
        if-no-files-found: ignore
