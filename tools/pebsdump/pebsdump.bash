# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# bash completion for pebsdump(1).  Commands, options and fields are read from
# --help, so they are always those of the program that is installed.

_pebsdump_offer()
{
	mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

# Complete the last item of a list such as "+ip,-sym".
_pebsdump_offer_item()
{
	local item=${2##*[,+-]}

	_pebsdump_offer "$1" "$item" "${2%"$item"}"
	compopt -o nospace 2>/dev/null || :
}

_pebsdump_files()
{
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# Fails if the option takes no value.
_pebsdump_value()
{
	local option=$1 word=$2 help=$3

	case $option in
	--raw) _pebsdump_offer "1 2 3 4 5 6 arch" "$word" ;;
	--input) _pebsdump_offer "auto binary bytes words" "$word" ;;
	--color=) _pebsdump_offer "auto always never" "$word" ;;
	--call-graph=) _pebsdump_offer "fp lbr" "$word" ;;
	--sort) _pebsdump_offer "latency events" "$word" ;;
	--table) _pebsdump_offer "members functions lines objects shared_lines threads processes" "$word" ;;
	--format) _pebsdump_offer "perf pprof" "$word" ;;
	--verdict) _pebsdump_offer_item "ok repaired rejected" "$word" ;;
	-F | --fields) [[ $help != *--fields=* ]] || _pebsdump_offer_item "all ${help##*\"all\"):}" "$word" ;;
	--source | --sysroot) _pebsdump_files -d "$word" ;;
	-o | --output | --html= | --kallsyms | --vmlinux) _pebsdump_files -f "$word" ;;
	*=) _pebsdump_value "${option%=}" "$word" "$help" ;;
	-[cdeCDGptn]) ;;
	*) [[ $option == --* && $help == *" $option="* ]] ;;
	esac
}

_pebsdump()
{
	local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]}
	local option=${COMP_WORDS[COMP_CWORD - 1]} help

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		help=$("$program" --help 2>/dev/null)
		_pebsdump_offer "$(sed -n 's/^  \([a-z]\+\) .*/\1/p' <<<"$help") --help --version" "$word"
		return
	fi

	# What follows "record --" or "top --" is a command of its own.
	if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " =~ ^' '(record|top)' '(.*' ')?'-- ' ]]; then
		_pebsdump_files -f "$word"
		[[ $option != -- || $word == */* ]] || _pebsdump_files -c "$word"
		return
	fi

	# bash makes three words of "--raw=3".
	if [[ $word == = ]]; then
		option+='=' word=
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}=
	fi

	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
	if _pebsdump_value "$option" "$word" "$help"; then
		return
	elif [[ $word == -* ]]; then
		_pebsdump_offer "$(sed -n 's/^  .\{4\}\(--[a-z-]\+=\?\).*/\1/p' <<<"$help")" "$word"
		[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
	elif [[ $help == *'[latency|'* ]]; then
		help=latency${help#*'[latency'} help=${help%%]*}
		_pebsdump_offer "${help//|/ }" "$word"
	elif [[ $help == *'[FILE]'* || $help == *'OLD NEW'* ]]; then
		_pebsdump_files -f "$word"
	fi
}

complete -F _pebsdump pebsdump
