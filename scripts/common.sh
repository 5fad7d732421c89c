# shellcheck shell=bash
# What the scripts share: installing packages and building. Source it from the project's root.
#
# A list in scripts/packages has a line for each Debian package: its name, or alternatives as A|B,
# and how to tell on another system that it is there (see is_present). A last word `optional` marks
# one that some distributions lack; there it is passed over, and the tests that need it are skipped.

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

has_apt() {
	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Prints the first alternative that apt can install, and fails if there is none.
installable() {
	local package

	for package in ${1//|/ }; do
		if [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
			echo "$package"
			return 0
		fi
	done
	return 1
}

# list_lines LIST...
list_lines() {
	(cd scripts/packages && sed -E '/^\s*(#|$)/d' "$@")
}

# lacking_packages LIST...: prints the optional packages that this distribution does not offer.
# Before apt has fetched its lists, none is known to be lacking.
lacking_packages() {
	local package probe option

	while read -r package probe option; do
		if [[ $option != optional ]]; then
			continue
		elif ! has_apt; then
			is_present "$probe" || echo "$package"
		elif [[ $(apt-get indextargets) ]] && ! installable "$package" >/dev/null; then
			echo "$package"
		fi
	done < <(list_lines "$@")
}

# missing_packages LIST...: prints what is still to be installed, a line for each.
missing_packages() {
	local lacking package probe

	lacking=$(lacking_packages "$@")
	while read -r package probe _; do
		if grep -qxF "$package" <<<"$lacking"; then
			continue
		elif has_apt; then
			is_installed "$package" || echo "$package"
		else
			is_present "$probe" || echo "  ${probe/:/ } (in Debian, $package)"
		fi
	done < <(list_lines "$@")
}

# install_packages LIST...
install_packages() {
	local as_root=() packages=() missing choice

	missing=$(missing_packages "$@")
	[[ $missing ]] || return 0
	has_apt ||
		fail "install these with your system's package manager, and run this again:"$'\n'"$missing"
	if [[ $EUID != 0 ]]; then
		command -v sudo >/dev/null ||
			fail "there is no sudo here; as root, install these packages: ${missing//$'\n'/ }"
		as_root=(sudo)
	fi
	say "Installing with ${as_root[*]:+sudo }apt-get: ${missing//$'\n'/ }"
	"${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the lists at hand"
	for choice in $(missing_packages "$@"); do
		packages+=("$(installable "$choice" || echo "${choice##*|}")")
	done
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
		install -y -qq --no-install-recommends "${packages[@]}" ||
		fail "apt-get could not install: ${packages[*]}"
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
