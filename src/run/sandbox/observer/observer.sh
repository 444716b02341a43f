# shellcheck shell=bash
# Bash reads this before each script. It notes the programs that are not found, and the commands of the skill's scripts.

command_not_found_handle() {
    { printf '!%s\n' "$1" >> "$SKILLPULSE_NOTES.sh"; } 2> /dev/null
    printf '%s: line %s: %s: command not found\n' "${BASH_SOURCE[1]:-$0}" "${BASH_LINENO[0]}" "$1" >&2
    return 127
}

if [[ -z ${BASH_EXECUTION_STRING-} && -w ${SKILLPULSE_NOTES%/*} && ($0 == "$SKILLPULSE_SKILL"/* || $0 != /*) ]]; then
    exec 219>> "$SKILLPULSE_NOTES.sh"
    BASH_XTRACEFD=219
    PS4='+${BASH_SOURCE-}:${LINENO}:${PWD-}:: '
    set -x
fi
