name: tf-graphlint
description: Find TensorFlow code that breaks once it is traced, and annotate the pull request

inputs:
  paths:
    description: The files and folders to check, one a line
    default: .
  args:
    description: More flags for `tf-graphlint check`, separated by spaces
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        # The job's own Python stays as it is.
        update-environment: false
    - name: Install tf-graphlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # Python would otherwise import a `logging.py` from the checked repository, and so would pip's children.
      run: |
        unset PYTHONPATH
        cd "$RUNNER_TEMP"
        "$PYTHON" -I -m venv --clear --without-pip "$RUNNER_TEMP/tf-graphlint"
        "$PYTHON" -I -m pip --python "$RUNNER_TEMP/tf-graphlint" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      # Inputs come through the environment, so the shell never reads them as code.
      env:
        CHECKED: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
      run: |
        unset PYTHONPATH
        PATH="$RUNNER_TEMP/tf-graphlint/bin:$RUNNER_TEMP/tf-graphlint/Scripts:$PATH"
        read -r -d '' -a arguments <<< "--output-format github $ARGS --" || true
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$CHECKED"
        tf-graphlint check "${arguments[@]}"
