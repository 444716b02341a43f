//! Shows our sentences in the reader's language, from the gettext catalogues in `locales/`.
//!
//! Sentences are made, cached and stored in English, and translated only when they are shown. So any report, also one
//! of an earlier scan or release, can be read in either language, and no result depends on the locale.

pub mod catalogue;
mod report;
pub mod template;
pub mod text;

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

pub use self::catalogue::Catalogue;
pub use self::report::{changes, of_report};
use crate::model::words;

words! {
    Language { English = "en", Chinese = "zh" }
}

/// The language, and whether a flag asked for it.
static CHOSEN: OnceLock<(Language, bool)> = OnceLock::new();
pub static CHINESE: LazyLock<Catalogue> = LazyLock::new(|| {
    Catalogue::read(
        &[
            include_str!("../../locales/zh/words.po"),
            include_str!("../../locales/zh/messages.po"),
            include_str!("../../locales/zh/rules.po"),
            include_str!("../../locales/zh/help.po"),
        ],
        include_str!("../../locales/zh/page.po"),
    )
});

/// With `None`, the locale decides. Until this is called, all is English.
pub fn choose(asked: Option<Language>) {
    let is_chinese = || sys_locale::get_locale().is_some_and(|locale| locale.starts_with("zh"));
    let language = asked.unwrap_or_else(|| if is_chinese() { Language::Chinese } else { Language::English });
    _ = CHOSEN.set((language, asked.is_some()));
}

/// `None` for English.
pub fn catalogue() -> Option<&'static Catalogue> {
    CHOSEN.get().filter(|(language, _)| *language == Language::Chinese).map(|_| &*CHINESE)
}

/// Whether the formats that programs read are translated too. The locale alone never does that.
pub fn is_for_machines_too() -> bool {
    CHOSEN.get() == Some(&(Language::Chinese, true))
}

/// One or more of our sentences. What the catalogue does not know stays as it is.
pub fn translated(text: &str) -> Cow<'_, str> {
    catalogue().and_then(|catalogue| catalogue.sentences(text)).map_or(text.into(), Cow::Owned)
}

/// One of our own terms, such as a verdict. `translated` leaves a lone word alone, since it may be a skill's name.
pub fn word(term: &str) -> &str {
    catalogue().and_then(|catalogue| catalogue.phrase(term)).unwrap_or(term)
}

/// Text that is laid out for a terminal or in Markdown. Its styles and columns stay.
pub fn laid_out(text: &str) -> Cow<'_, str> {
    catalogue().map_or(text.into(), |catalogue| text::laid_out(text, |cell| catalogue.sentences(cell)).into())
}

/// As `say!`, in the reader's language. Not for a line that holds only a skill's own text.
macro_rules! tell {
    ($out:expr, $($format:tt)+) => {{
        $out.push_str(&$crate::language::laid_out(&format!($($format)+)));
        $out.push('\n');
    }};
}
pub(crate) use tell;
