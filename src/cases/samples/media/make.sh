#!/bin/sh
# Makes the files of this folder again, from ffmpeg's own test signals. Needs ffmpeg and sqlite3.
set -eu
cd "$(dirname "$0")"
encode() { ffmpeg -v error -y "$@"; }
bare='-map_metadata -1 -fflags +bitexact -flags +bitexact'
bars='smptebars=size=320x240:rate=4'
tone='sine=frequency=440:sample_rate=16000:duration=2'
# shellcheck disable=SC2086
{
    for type in png jpg webp; do encode -f lavfi -i "$bars" -frames:v 1 $bare "sample.$type"; done
    encode -f lavfi -i "$bars" -frames:v 1 -compression_algo deflate -pix_fmt rgb24 $bare sample.tiff
    encode -f lavfi -i 'testsrc=size=64x48:rate=2:duration=2' $bare sample.gif
    encode -f lavfi -i "$tone" -b:a 8k $bare sample.mp3
    encode -f lavfi -i "$tone" -b:a 8k $bare sample.m4a
    encode -f lavfi -i "$tone" -c:a libopus -b:a 6k $bare sample.ogg
    encode -f lavfi -i "$bars:duration=2" -f lavfi -i "$tone" -pix_fmt yuv420p -b:a 8k $bare sample.mp4
    encode -f lavfi -i "$bars:duration=2" -f lavfi -i "$tone" -c:a libopus -b:a 6k $bare sample.webm
}
rm -f sample.sqlite
sqlite3 sample.sqlite "PRAGMA page_size = 512;
    CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id INTEGER REFERENCES users, day TEXT, amount INTEGER);
    INSERT INTO users VALUES (17, 'Ada Park', 'ada@example.com'), (23, 'Ben Ortiz', 'ben@example.com');
    INSERT INTO orders VALUES (41, 17, '2025-03-14', 127), (43, 23, '2025-04-18', 239);"
