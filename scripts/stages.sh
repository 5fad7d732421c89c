# shellcheck shell=bash
# Timed stages, of which a failed one does not stop the rest. Source it after common.sh.

stages=$(mktemp -d)
trap 'rm -r "$stages"' EXIT

# stage NAME COMMAND...: its line says how long it took, and how much CPU time.
stage() {
	local name=$1 TIMEFORMAT='%0R %0U %0S' verdict=passed times wall user system

	shift
	say "Stage: $name"
	{ times=$({ time ("$@" >&3 2>&4); } 2>&1); } 3>&1 4>&2 || verdict=FAILED
	read -r wall user system <<<"${times##*$'\n'}"
	printf '%-22s %s in %4d s, with %4d s of CPU\n' "$name" "$verdict" "$wall" $((user + system)) |
		tee -a "$stages/summary"
}

# aside NAME COMMAND...: a stage that takes only the CPU time that the others leave. It is meant to
# run in the background, so its output is kept for join_stages and an interrupt is let through.
aside() {
	stage "$1" nice -n 19 env --default-signal=INT,QUIT "${@:2}" >"$stages/$1.log" 2>&1
}

join_stages() {
	wait
	find "$stages" -name '*.log' -exec cat {} ';' -delete
}

finish_stages() {
	join_stages
	say "All stages took $SECONDS s"
	cat "$stages/summary"
	! grep -q FAILED "$stages/summary" || fail "a stage failed"
}
