# shellcheck shell=bash
# What the scripts share: installing packages and building. Source it from the project's root.
#
# A list in scripts/packages has a line for each Debian package: its name, or alternatives as A|B,
# and how to tell on another system that it is there (see is_present).

build=${BUILD:-build}
# Debian's python3-* packages are for its own interpreter, which need not be first on the path.
python=${PYTHON:-$(command -v /usr/bin/python3 || echo python3)}

say() {
	printf '==> %s\n' "$*" >&2
}

fail() {
	printf '%s: %s\n' "$0" "$*" >&2
	exit 1
}

is_present() {
	local name=${1#*:}

	case $1 in
	command:*) command -v "$name" ;;
	file:*) test -e "$name" ;;
	header:*) echo "#if !__has_include(<$name>)"$'\n#error\n#endif' | cc -E - ;;
	library:*) pkg-config --exists "$name" ;;
	python:*) "$python" -c "import $name" ;;
	shared:*) [[ $(/sbin/ldconfig -p) == *"$name"* ]] ;;
	*) false ;;
	esac >/dev/null 2>&1
}

is_installed() {
	local package

	for package in ${1//|/ }; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] &&
			return 0
	done
	return 1
}

# The first alternative that apt can install.
installable() {
	local package

	for package in ${1//|/ }; do
		[[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]] && break
	done
	echo "$package"
}

apt_install() {
	local as_root=() packages=() choice

	if [[ $EUID != 0 ]]; then
		command -v sudo >/dev/null ||
			fail "there is no sudo here; as root, install these packages: $*"
		as_root=(sudo)
	fi
	say "Installing with ${as_root[*]:+sudo }apt-get: $*"
	"${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the lists at hand"
	for choice; do
		packages+=("$(installable "$choice")")
	done
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${packages[@]}" ||
		fail "apt-get could not install: ${packages[*]}"
}

# install_packages LIST...
install_packages() {
	local missing=() has_apt='' list package probe

	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null && has_apt=yes
	for list; do
		while read -r package probe; do
			if [[ -z $package || $package == \#* ]]; then
				continue
			elif [[ $has_apt ]]; then
				is_installed "$package" || missing+=("$package")
			else
				is_present "$probe" || missing+=("${probe/:/ } (in Debian, $package)")
			fi
		done <"scripts/packages/$list"
	done
	if [[ ${#missing[@]} == 0 ]]; then
		return
	elif [[ $has_apt ]]; then
		apt_install "${missing[@]}"
	else
		fail "install these with your system's package manager, and run this again:$(
			printf '\n  %s' "${missing[@]}"
		)"
	fi
}

# configure [MESON OPTION]...
configure() {
	local again=()

	[[ -e $build/build.ninja ]] && again=(--reconfigure)
	say "Configuring $build"
	quietly meson setup "${again[@]}" "$build" "$@"
}

# Shows a command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
}
