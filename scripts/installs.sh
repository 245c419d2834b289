#!/bin/sh
# installs.sh PYTHON: install HEAD from a wheel and from a git URL, with pip, pipx and uv, outside
# the checkout, and ask each install the sample's question. PYTHON is one that has afore.
set -eu
python=$1
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$python" -m venv tools
tools/bin/pip install --quiet --disable-pip-version-check "pipx>=1.8,<2" "uv>=0.13,<0.14"
git clone --quiet "$repository" clone
tools/bin/uv build --quiet --python "$python" --out-dir dist clone # The wheel is made from the sdist.

for source in "$work"/dist/*.whl "git+file://$work/clone"; do
    for installer in pip pipx uv; do
        into=$work/install
        case $installer in
        pip)
            "$python" -m venv "$into"
            "$into/bin/pip" install --quiet --disable-pip-version-check "$source"
            ;;
        pipx)
            PIPX_HOME=$into PIPX_BIN_DIR=$into/bin PIPX_MAN_DIR=$into/man \
                tools/bin/pipx install --quiet --quiet "$source"
            ;;
        uv)
            UV_TOOL_DIR=$into UV_TOOL_BIN_DIR=$into/bin \
                tools/bin/uv tool install --quiet --python "$python" "$source"
            ;;
        esac
        (cd clone && "$python" -m sample "$work/home" >/dev/null)
        afore() { env -i HOME="$work/home" PATH="$PATH" "$into/bin/afore" -C home/shop "$@"; }
        afore search "why did we stop using floats for prices?" --limit 2 >found
        grep -q prices-are-integer-cents found
        grep -q session:019c4e7a found
        afore suggest | grep -q "never use print"
        echo "$installer installs ${source##*/}, and it answers."
        rm -rf "$into" home
    done
done
