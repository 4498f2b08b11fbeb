# shellcheck shell=bash
# The program lists its own commands and options. Other words complete as file names.
_profiler() {
	local word=${COMP_WORDS[COMP_CWORD]} choices=

	if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
		choices="help $("$1" --list-cmds 2>/dev/null)"
	elif [[ $word == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --list-opts 2>/dev/null)
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o bashdefault -o default -F _profiler profiler
