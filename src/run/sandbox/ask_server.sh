#!/bin/sh
# Starts the MCP server in $1, greets it and asks for its tools. Its stdin stays open until it has answered, since a server
# may drop what it has not yet answered when that closes.

replies=$TMPDIR/.skillpulse-notes-replies
: > "$replies"
rm -f "$replies.code" "$replies.ended"

has_reply() {
    grep -Eq "\"id\" *: *$1 *[,}]" "$replies"
}

await() {
    until has_reply "$1" || [ -e "$replies.$2" ]; do sleep 0.05; done
}

ask() {
    echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"skillpulse","version":"1"}}}'
    await 1 code
    [ -e "$replies.code" ] && return
    echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
    echo '{"jsonrpc":"2.0","id":2,"method":"tools/list","params":{}}'
    await 2 code
}

{
    ask | {
        /bin/sh -c "$1"
        echo $? > "$replies.code"
    } | tee "$replies"
    : > "$replies.ended"
} &

await 2 ended
if has_reply 2; then
    # The server has a moment to end by itself, and an observer in it to write its notes.
    for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "$replies.ended" ] || sleep 0.05; done
    exit 0
fi
exit "$(cat "$replies.code")"
