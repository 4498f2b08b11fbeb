#compdef profiler
# The program lists its own commands and options. Other words complete as file names.

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
	compadd -- help ${(f)"$($words[1] --list-cmds 2>/dev/null)"}
elif [[ $PREFIX == -* ]]; then
	compadd -- ${(f)"$($words[1] $words[2] --list-opts 2>/dev/null)"}
else
	_files
fi
