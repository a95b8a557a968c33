# shellcheck shell=bash
# The set-up that scripts/run and scripts/test share. It writes only to standard error.
# PYTHON names the interpreter that a new environment is made from.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
python=$venv/bin/python

QT_PACKAGES=(libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 fonts-dejavu-core)
WINDOW_PACKAGES=(
    libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render0
    libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 libxcb-util1 libxcb-xfixes0
    libxcb-xkb1 libxkbcommon-x11-0 libx11-xcb1 libwayland-client0 libwayland-cursor0 libwayland-egl1
    libpulse0 libva-drm2 libxrandr2 # for the sound cues
)

log_message() { echo "depthact: $*" >&2; }

fail() {
    log_message "$@"
    exit 1
}

has_command() { command -v "$1" >/dev/null; }

# Debian 13 and Ubuntu 24.04 add "t64" to some libraries' names.
is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" "${1}t64" 2>/dev/null) =~ (^| )installed ]]
}

# apt_install PURPOSE PACKAGE...: installs those that are missing, where there is apt.
apt_install() {
    local purpose=$1 name missing=() available=() as_root=(env)
    shift
    has_command dpkg-query && has_command apt-get || return 0
    for name; do is_installed "$name" || missing+=("$name"); done
    ((${#missing[@]})) || return 0
    if ((EUID == 0)); then
        log_message "installing with apt, for $purpose: ${missing[*]}"
    elif has_command sudo; then
        log_message "installing with sudo and apt, for $purpose: ${missing[*]}"
        sudo true || return
        as_root=(sudo env)
    else
        log_message "there is no sudo. Ask an administrator to install, for $purpose: ${missing[*]}"
        return 1
    fi
    # One broken repository fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    for name in "${missing[@]}"; do
        if [[ $(apt-cache show "${name}t64" 2>/dev/null) ]]; then name+=t64; fi
        available+=("$name")
    done
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 -o DPkg::Use-Pty=0 \
        install --no-install-recommends "${available[@]}" </dev/null >/dev/null
}

# check_python_version INTERPRETER COMPARISON, such as ">= (3, 11)".
check_python_version() { "$1" -c "import sys; sys.exit(not sys.version_info $2)" 2>/dev/null; }

get_debian_package() { "$1" -c 'import sys; print("python%d.%d" % sys.version_info[:2])'; }

find_python() {
    local name names=(python3 python3.13 python3.12 python3.11 python3.14 python)
    [[ -z ${PYTHON:-} ]] || names=("$PYTHON")
    for name in "${names[@]}"; do
        if check_python_version "$name" ">= (3, 11)"; then
            echo "$name"
            return
        fi
    done
    fail "none of these is Python 3.11 or later: ${names[*]}. Install it, or set PYTHON to its path."
}

make_environment() {
    local base
    # An environment holds absolute paths, so one that was moved or copied is made again.
    if [[ -x $python && -e $venv/bin/pip ]]; then
        [[ -e $venv/made-in && $(<"$venv/made-in") != "$root" ]] || return 0
    fi
    if [[ -z ${PYTHON:-} ]] && ! has_command python3; then apt_install "Python" python3 python3-venv || true; fi
    base=$(find_python)
    if ! "$base" -c 'import ensurepip, venv' 2>/dev/null; then
        apt_install "Python's virtual environments" "$(get_debian_package "$base")-venv" ||
            fail "$base cannot make a virtual environment. Install its venv module and run this again."
    fi
    log_message "making a Python environment in $venv"
    "$base" -m venv --clear "$venv"
    echo "$root" >"$venv/made-in"
}

# pip_install INTERPRETER ARGUMENT...: with the pinned versions, on the Pythons that they are for.
pip_install() {
    local interpreter=$1
    shift
    # PyQt6 cannot be built without Qt's SDK, so an older wheel is better than a newer source archive.
    local install=("$interpreter" -m pip install --quiet --disable-pip-version-check --only-binary PyQt6)
    if check_python_version "$interpreter" "< (3, 14)"; then
        "${install[@]}" --constraint "$root/constraints.txt" "$@" && return
        log_message "the pinned versions do not install on this system; trying other versions"
    fi
    "${install[@]}" "$@"
}

# run_once NAME COMMAND...: runs the command unless it has succeeded with the current requirements.
run_once() {
    local stamp=$venv/done-$1 requirements
    shift
    requirements=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    [[ -e $stamp && $(<"$stamp") == "$requirements" ]] && return
    "$@" && echo "$requirements" >"$stamp"
}

install_project() {
    log_message "installing Python packages; the first time takes a minute or two"
    (cd "$root" && pip_install "$python" --editable ".$1")
}

has_headers() {
    "$python" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
}

# The binding compiles against libfreenect. Everything but a live Kinect v1 works without it.
install_kinect_binding() {
    local packages=(libfreenect-dev libc6-dev)
    "$python" -c 'import freenect' 2>/dev/null && return
    has_command cc || packages+=(gcc)
    has_headers || packages+=("$(get_debian_package "$python")-dev")
    if apt_install "the Kinect v1 (optional)" "${packages[@]}"; then
        log_message "building the Kinect v1 binding"
        pip_install "$python" freenect >"$venv/kinect.log" 2>&1 && return
        log_message "the build failed: see $venv/kinect.log"
    fi
    log_message "continuing without the Kinect v1. To try again, delete $venv/done-kinect"
}

# set_up run|test
set_up() {
    local extras='' packages=("${QT_PACKAGES[@]}")
    if [[ $1 == test ]]; then extras='[dev]'; else packages+=("${WINDOW_PACKAGES[@]}"); fi
    make_environment
    apt_install "the window" "${packages[@]}" ||
        log_message "Qt lacks system libraries, so only the commands without a window may work."
    run_once "$1" install_project "$extras" ||
        fail "pip could not install the packages. Its message is above; then run this again."
    run_once kinect install_kinect_binding
} >&2
