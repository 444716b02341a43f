//! Tests of the real program, on the fixture library and on small libraries that each test writes.

mod agents;
mod apis;
mod baselines;
mod blame;
mod changes;
mod command_line;
mod derived;
mod discovery;
mod field_reports;
mod fix_and_init;
mod fixtures;
mod flags;
mod formats;
mod harness;
mod installs;
mod model;
mod outside_tools;
mod prompts;
mod references;
mod reuse;
mod rule_examples;
mod sandbox;
mod saved_forms;
mod shards;
mod third_party;
mod triage;
