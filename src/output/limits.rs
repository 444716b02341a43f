//! Tells a flaw of an output from a part of it that was too large or too deep to read.

use super::{Product, broken_expectation, judge, structure};
use crate::config::health::Expect;
use crate::config::profile::{Profile, Structure};
use crate::model::{OutputCheck, Shortfall};
use crate::sandbox::TOO_LARGE;
use crate::wording::Remark;

/// Its file name, and whether it is too deep as opposed to too large.
fn unread_part(product: Product, as_page: bool, as_json: bool) -> Option<(String, bool)> {
    product.pieces().find_map(|(name, bytes)| {
        let is_deep_json = || {
            let parsed = serde_json::from_slice::<serde_json::Value>(bytes);
            parsed.is_err_and(|error| error.to_string().starts_with("recursion limit"))
        };
        let is_too_deep =
            || as_page && structure::is_too_deep(&String::from_utf8_lossy(bytes)) || as_json && is_deep_json();
        (bytes == TOO_LARGE || is_too_deep()).then(|| (name.to_owned(), bytes != TOO_LARGE))
    })
}

/// Why a broken expectation may yet hold, in what was not read.
pub fn excuse(expect: &Expect, schema: Option<&serde_json::Value>, product: Product) -> Option<Shortfall> {
    let (file, is_too_deep) = unread_part(product, !expect.select.is_empty(), schema.is_some())?;
    broken_expectation(expect, schema, product)?;
    let mut shallow = Expect { select: Vec::new(), ..expect.clone() };
    if product.pieces().any(|(_, bytes)| bytes == TOO_LARGE) {
        shallow.writes.iter_mut().for_each(|wanted| wanted.contains = None);
    }
    broken_expectation(&shallow, None, product).is_none().then_some(Shortfall::Unread { file, is_too_deep })
}

/// A profile's verdict, or why it has none.
pub fn judge_if_read(profile: &Profile, product: Product) -> Result<OutputCheck, Remark> {
    let check = judge(profile, product);
    let as_page = profile.structure == Some(Structure::Html) || !profile.select.is_empty();
    let as_json = profile.structure == Some(Structure::Json) || profile.json_schema.is_some();
    let unread = (!check.problems.is_empty()).then(|| unread_part(product, as_page, as_json)).flatten();
    unread.map_or(Ok(check), |(file, is_too_deep)| Err(Remark::NotJudged { file, is_too_deep }))
}
