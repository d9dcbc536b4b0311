#!/usr/bin/env bash
# Writes requirements.lock: the newest packages that pyproject.toml allows, but torch at its locked release.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3.11}" -m venv "$scratch"
"$scratch/bin/pip" install -q "$(grep '^torch==' requirements.lock)" -e '.[dev]'
# Without its local label and CUDA's packages, torch's line fits the CPU and the CUDA build alike.
"$scratch/bin/pip" freeze --exclude-editable | sed 's/+.*//' | grep -Ev '^(nvidia|cuda|triton)' > requirements.lock
