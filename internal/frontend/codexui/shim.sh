
# serves succeeds if its arguments start an app-server on standard input and output.
serves() {
	found= value=
	for word; do
		if [ -n "$value" ]; then
			[ "$value" != --listen ] || [ "$word" = stdio:// ] || return 1
			value=
			continue
		fi
		case $word in
		-c | --config | --enable | --disable | -p | --profile | --listen | --code-mode-host | --startup-client-info | --cloud-skills-snapshot)
			value=$word ;;
		--listen=stdio://) ;;
		-h | --help | -V | --version | --listen=* | --print-startup-config | --startup-oauth) return 1 ;;
		-*) ;;
		app-server) [ -z "$found" ] && found=yes || return 1 ;;
		*) return 1 ;;
		esac
	done
	[ -n "$found" ]
}

# In a subshell, so that none of its variables replaces one of the environment.
if (serves "$@"); then
	serve "$@"
fi
pass "$@"
