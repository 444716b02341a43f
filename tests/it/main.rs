//! Tests of the real program, on the fixture library and on small libraries that each test writes.

mod apis;
mod blame;
mod command_line;
mod derived;
mod discovery;
mod field_reports;
mod fix_and_init;
mod fixtures;
mod flags;
mod harness;
mod installs;
mod references;
mod rule_examples;
mod sandbox;
mod saved_forms;
