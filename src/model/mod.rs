//! The plain data of a report: version 1 of the stored format. Fields and variants are only ever added.
//! Nothing here does I/O.

mod access;
mod case;
mod change;
mod evidence;
mod finding;
mod host;
mod install;
mod lack;
mod plugin;
mod policy;
mod prompt;
mod proof;
mod remedy;
mod report;
mod review;
mod score;
mod self_check;
mod standing;
mod trigger;

pub use access::*;
pub use case::*;
pub use change::*;
pub use evidence::*;
pub use finding::*;
pub use host::*;
pub use install::*;
pub use lack::*;
pub use plugin::*;
pub(crate) use policy::{Burden, Policy};
pub use prompt::*;
pub use proof::*;
pub use report::*;
pub use review::*;
pub use score::*;
pub use self_check::*;
pub use standing::*;
pub use trigger::*;

/// Defines an enum of fixed words, spelt the same in JSON, TOML, flags and text.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, schemars::JsonSchema,
        )]
        #[non_exhaustive]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant),+ }

        impl $name {
            #[allow(dead_code, reason = "not every enum is iterated")]
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use words;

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

/// "1 skill", "2 skills".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `limit` characters, with an ellipsis where more follow.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(crate) fn sha256() -> ring::digest::Context {
    ring::digest::Context::new(&ring::digest::SHA256)
}

/// The first `digits` hex digits of the SHA-256 of `parts`, each ended by a zero byte.
pub(crate) fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>, digits: usize) -> String {
    let mut hash = sha256();
    for part in parts {
        hash.update(part.as_ref());
        hash.update(&[0]);
    }
    hex(hash.finish().as_ref(), digits)
}

pub(crate) fn hex(bytes: &[u8], digits: usize) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).take(digits).collect()
}
