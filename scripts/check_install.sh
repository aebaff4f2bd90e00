#!/usr/bin/env bash
# Install grisea into a new environment outside the checkout, and run the main job there.
#
#     [PYTHON=python3.13] scripts/check_install.sh wheel|sdist|git
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

"${PYTHON:-python3}" -m venv tools
"${PYTHON:-python3}" -m venv --without-pip env
if [ "$1" = git ]; then
    source=git+file://$checkout
else
    tools/bin/pip install --quiet build
    tools/bin/python -m build "--$1" --outdir dist "$checkout" >/dev/null
    source=$(echo dist/*)
fi
tools/bin/pip --python env/bin/python install --quiet "$source"
megabytes=$(du -sm env | cut -f1)

env/bin/grisea demo -o demo
env/bin/grisea tissue --t1 demo/desc-biascorr_T1w.nii.gz -o out
test -s out/report.html
echo "The $1 installs $megabytes MiB, and runs."
