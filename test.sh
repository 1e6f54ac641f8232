#!/bin/sh
# Set up an environment in .tools/, then run the linters and the tests.
#   ./test.sh            everything but the long runs
#   ./test.sh --long     the fault and soak runs
#   ./test.sh --setup    only the environment
#   ./test.sh --clients  install the agent clients now, and not at their first use
#   ./test.sh ARGS...    pytest alone, with these arguments
# PYTHON chooses the interpreter. UNLOCKED=1 takes the newest dependencies that pyproject.toml allows.
set -eu
cd "$(dirname "$0")"

python=${PYTHON:-python3}
venv=.tools/venv-$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')${UNLOCKED:+-unlocked}
wanted=$(cat pyproject.toml requirements.lock | cksum)
if [ "$(cat "$venv/installed" 2>/dev/null)" != "$wanted" ]; then
    "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet 'pip>=25.1'
    constraints="--constraint=requirements.lock"
    [ -z "${UNLOCKED:-}" ] || constraints=""
    # Most installed modules are never imported, and compiling them is half of pip's time.
    "$venv/bin/python" -m pip install --quiet --no-compile $constraints --editable '.[team,tray]' --group dev
    echo "$wanted" >"$venv/installed"
fi

case "${1:-}" in
"")
    "$venv/bin/ruff" check .
    "$venv/bin/ruff" format --check .
    "$venv/bin/mypy"
    "$venv/bin/lint-imports" --no-cache
    # Many tests wait for a process, so three workers keep two cores busy.
    exec "$venv/bin/pytest" -n 3 --dist loadfile --no-loadscope-reorder
    ;;
--setup) ;;
--clients) exec "$venv/bin/python" tests/clients/programs.py ;;
--long)
    shift
    exec "$venv/bin/pytest" -m long "$@"
    ;;
*) exec "$venv/bin/pytest" "$@" ;;
esac
