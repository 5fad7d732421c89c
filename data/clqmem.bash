# shellcheck shell=bash
# Completion for clqmem(1). Commands and options come from its --help, so they cannot fall behind.

_clqmem_offer()
{
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# The lines of `clqmem [COMMAND] --help` that list options, less their descriptions.
_clqmem_options()
{
	"${words[0]/#\~/$HOME}" "$@" --help 2>/dev/null |
		sed -nE 's/^ {2,6}((-[A-Za-z]),)? ?(--[a-z-]+)( [A-Z]+)?( .*)?$/\2 \3\4/p'
}

_clqmem_offer_options()
{
	_clqmem_offer "$(_clqmem_options "$@" | grep -oE -- '-[A-Za-z-]+')"
}

# Prints what the option $2 of the command $1 takes, such as FILE. Fails if it takes nothing.
_clqmem_value()
{
	[[ $2 == -* ]] && _clqmem_options "$1" |
		awk -v option="$2" '$NF !~ /^-/ && ($1 == option || $2 == option) { print $NF }' |
		grep .
}

# Prints where the program stands among the words of `clqmem run`. Fails if it has not begun.
_clqmem_program_index()
{
	local i

	for ((i = 2; i <= COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- && $i -lt $COMP_CWORD ]]; then
			echo $((i + 1))
			return
		elif [[ ${COMP_WORDS[i]} != -* ]]; then
			echo "$i"
			return
		elif [[ ${COMP_WORDS[i + 1]-} == = ]]; then
			((i += 2))
		elif _clqmem_value run "${COMP_WORDS[i]}" >/dev/null; then
			((i++))
		fi
	done
	return 1
}

_clqmem()
{
	local cur prev words cword index
	_init_completion -s || return
	local command=${words[1]}

	if [[ $cword -eq 1 && $cur == -* ]]; then
		_clqmem_offer_options
	elif [[ $cword -eq 1 || $command == help ]]; then
		_clqmem_offer "$("${words[0]/#\~/$HOME}" --help 2>/dev/null |
			sed -nE 's/^  ([a-z]+) .*/\1/p')"
	elif [[ $command == run ]] && index=$(_clqmem_program_index); then
		_command_offset "$index"
	else
		case $(_clqmem_value "$command" "$prev") in
		FILE) _filedir ;;
		DIR) _filedir -d ;;
		FORMAT) _clqmem_offer 'text json html trace folded pprof prometheus' ;;
		MOMENT) _clqmem_offer 'peak end' ;;
		PLACE) _clqmem_offer 'host device' ;;
		KIND)
			_clqmem_offer '@WARNINGS@'
			;;
		'')
			if [[ $cur == -* ]]; then
				_clqmem_offer_options "$command"
			elif [[ $command == doctor ]]; then
				_command_offset "$COMP_CWORD"
			else
				_filedir json
			fi
			;;
		esac
	fi
} && complete -F _clqmem clqmem
