//! The sentences for a report's typed evidence. They are made here and nowhere else, and no code reads them back.

mod evidence;
pub mod examples;
mod install;
mod lacks;
pub mod proof;
mod remarks;
pub mod toolchain;

pub use self::lacks::given_for;
pub use self::remarks::{Remark, what_it_did};

fn unread(file: &str, is_too_deep: bool) -> String {
    let part = if file.is_empty() { "the output".into() } else { format!("`{file}`") };
    format!("{part} {} to be read", if is_too_deep { "is nested too deeply" } else { "is too large" })
}
