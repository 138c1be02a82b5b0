name: envbuild publish
description: Build, verify and push pinned CUDA/cuDNN/TensorFlow images. Log in to the registry in an earlier step.

inputs:
  repository:
    description: Where to push, without a tag.
    required: true
  lock:
    description: A lock to publish. The default is the project's envbuild.lock.
  matrix:
    description: A matrix file, in place of a lock.
  tag:
    description: The readable tag.
  script:
    description: A script of yours that must train in each image before it is pushed.
  with-code:
    description: Copy the project into the image.
    default: "false"
  dry-run:
    description: Show the plan only.
    default: "false"
  working-directory:
    description: The project's folder.
    default: "."

outputs:
  images:
    description: JSON, with the tags, digest and status of each image.
    value: ${{ steps.publish.outputs.images }}
  digest:
    description: The digest of the first image.
    value: ${{ steps.publish.outputs.digest }}

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/envbuild"
        "$RUNNER_TEMP/envbuild/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: publish
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that the shell never reads them as code.
      env:
        REPOSITORY: ${{ inputs.repository }}
        LOCK: ${{ inputs.lock }}
        MATRIX: ${{ inputs.matrix }}
        TAG: ${{ inputs.tag }}
        SCRIPT: ${{ inputs.script }}
        WITH_CODE: ${{ inputs.with-code }}
        DRY_RUN: ${{ inputs.dry-run }}
      run: |
        options=(${LOCK:+"--lock=$LOCK" --locked} ${MATRIX:+"--matrix=$MATRIX"} ${TAG:+"--tag=$TAG"})
        if [ -n "$SCRIPT" ]; then options+=("--script=$SCRIPT"); fi
        if [ "$WITH_CODE" = true ]; then options+=(--with-code); fi
        if [ "$DRY_RUN" = true ]; then options+=(--dry-run); fi
        status=0
        answer=$("$RUNNER_TEMP/envbuild/bin/envbuild" publish --json "${options[@]}" -- "${REPOSITORY,,}") || status=$?
        jq -r '"images=\(.images // [] | map(del(.environment)) | tojson)", "digest=\(.images[0].digest // "")"' \
          <<< "$answer" >> "$GITHUB_OUTPUT"
        jq -r '"| image | status | digest or error |", "|---|---|---|",
          ((.images // [{status: "failed", error: .error.message}])[]
           | "| \(.tags[0] // "") | \(.status) | \(.digest // .error // "" | @html | gsub("[|\n]"; " ")) |")' \
          <<< "$answer" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
