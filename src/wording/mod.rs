//! The sentences for a report's typed evidence. They are made here and nowhere else, and no code reads them back.

mod install;
pub mod toolchain;
