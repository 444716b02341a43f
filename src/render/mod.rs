//! Each format, rendered from a report alone.

pub mod markdown;
pub mod performance;
pub mod self_check;
mod summary;
pub mod terminal;
pub mod text;

/// Appends one formatted line to a `String`.
macro_rules! say {
    ($out:expr) => {
        $out.push('\n')
    };
    ($out:expr, $($format:tt)+) => {{
        $out.push_str(&format!($($format)+));
        $out.push('\n');
    }};
}
pub(crate) use say;
