# shellcheck shell=bash
# What the scripts share: installing packages and building. Source it from the project's root.
#
# A list in scripts/packages has a line for each Debian package: its name, or alternatives as A|B,
# and how to tell on another system that it is there (see is_present). Two more words may follow:
#   optional  some distributions lack it; there it is passed over, and its tests are skipped
#   unpacked  apt will not have it beside the others, or would start its server; so its files go
#             in BUILD/packages/NAME, by the first of its names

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

# Prints the alternative to ask apt for. Where apt keeps no cache, each question takes a second.
preferred() {
	[[ $1 == *"|"* ]] && installable "$1" || echo "${1##*|}"
}

# list_lines LIST...
list_lines() {
	local list line

	for list; do
		while read -r line; do
			[[ -z $line || $line == \#* ]] || echo "$line"
		done <"scripts/packages/$list"
	done
}

# lacking_packages LIST...: prints the optional packages that this distribution does not offer.
# Before apt has fetched its lists, none is known to be lacking.
lacking_packages() {
	local package probe options

	while read -r package probe options; do
		if [[ $options != *optional* ]]; then
			continue
		elif ! has_apt; then
			is_present "$probe" || echo "$package"
		elif ! is_installed "$package" && ! installable "$package" >/dev/null &&
			[[ $(apt-get indextargets) ]]; then
			echo "$package"
		fi
	done < <(list_lines "$@")
}

# missing_packages LIST...: prints what is still to be installed, a line for each.
missing_packages() {
	local lacking package probe options

	lacking=$(lacking_packages "$@")
	while read -r package probe options; do
		if [[ $'\n'$lacking$'\n' == *$'\n'"$package"$'\n'* ]]; then
			continue
		elif has_apt && [[ $options == *unpacked* ]]; then
			[[ -d $build/packages/${package%%|*} ]] || echo "$package"
		elif has_apt; then
			is_installed "$package" || echo "$package"
		else
			is_present "$probe" || echo "  ${probe/:/ } (in Debian, $package)"
		fi
	done < <(list_lines "$@")
}

# as_root_apt ARGUMENT...
as_root_apt() {
	local as_root=()

	[[ $EUID == 0 ]] || as_root=(sudo)
	(quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -o DPkg::Lock::Timeout=600 -y -qq --no-install-recommends "$@")
}

# unpack PACKAGE: installs what it depends on, and puts its own files in BUILD/packages/PACKAGE.
unpack() {
	local folder=$build/packages/${1%%|*}

	rm -rf "$folder.part"
	mkdir -p "$folder.part"
	(cd "$folder.part" && quietly apt-get download "$(preferred "$1")")
	as_root_apt satisfy "$(dpkg-deb --field "$folder.part"/*.deb Depends)" ||
		fail "apt-get could not install what $1 depends on"
	dpkg-deb --extract "$folder.part"/*.deb "$folder.part/files"
	mv "$folder.part/files" "$folder"
	rm -r "$folder.part"
}

# install_packages LIST...
install_packages() {
	local packages=() missing choice for_tests=

	missing=$(missing_packages "$@")
	[[ $missing ]] || return 0
	has_apt ||
		fail "install these with your system's package manager, and run this again:"$'\n'"$missing"
	[[ $EUID == 0 ]] || command -v sudo >/dev/null ||
		fail "there is no sudo here; as root, install these packages: ${missing//$'\n'/ }"
	say "Installing with apt-get, as root: ${missing//$'\n'/ }"
	as_root_apt update || say "apt-get update failed; trying the lists at hand"
	[[ " $* " != *" harness "* ]] || for_tests=$(missing_packages harness)
	[[ " $* " != *" test "* ]] || for_tests+=$(missing_packages test)
	for choice in $(missing_packages "$@"); do
		[[ $(list_lines "$@" | grep "^$choice ") == *unpacked* ]] ||
			packages+=("$(preferred "$choice")")
	done
	as_root_apt install "${packages[@]}" || fail "apt-get could not install: ${packages[*]}"
	# Meson remembers which headers it did not find, and would go on leaving out their programs.
	if [[ $for_tests && -e $build/build.ninja ]]; then
		quietly meson setup --wipe "$build"
	fi
	for choice in $(missing_packages "$@"); do
		unpack "$choice"
	done
}

# configure [MESON OPTION]...
configure() {
	local again=()

	[[ -e $build/build.ninja ]] && again=(--reconfigure)
	say "Configuring $build"
	quietly meson setup "${again[@]}" "$build" "$@"
}

# end_to_end [PYTEST ARGUMENT]...
end_to_end() {
	# Many tests wait more than they compute, so there is one more at a time than there are cores.
	local cores workers

	cores=$(nproc)
	workers=("--numprocesses=$((cores < 4 ? cores + 1 : 4))")
	# A real device is left to one test at a time.
	[[ ! ${CLQMEM_TEST_DRIVER-} ]] || workers=()
	CLQMEM_BUILD=$(realpath "$build") env --chdir=tests/e2e "$python" -m pytest -q "${workers[@]}" "$@"
}

# Shows a command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || fail "$* failed:"$'\n'"$output"
}
