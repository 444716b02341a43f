mod config; mod model; mod output; mod parse; mod process; mod provision; mod redact; mod rules; mod sandbox; mod skill;
