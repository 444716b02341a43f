//! Bytes to text, and facts about text that need no grammar.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::model::shortened;

/// How a file was saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Saved {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16,
    /// In an encoding of East Asia, such as GBK.
    Legacy(&'static Encoding),
    /// With bytes that do not decode, the first of them on this line.
    Damaged(u32),
}

/// Decodes a file as people save it, with `\n` for every line ending.
pub fn decode(bytes: Vec<u8>) -> (String, Saved) {
    let (text, saved) = match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => {
            (encoding.decode(&bytes).0.into_owned(), if encoding == UTF_8 { Saved::Utf8Bom } else { Saved::Utf16 })
        }
        None => match String::from_utf8(bytes) {
            Ok(text) => (text, Saved::Utf8),
            Err(error) => decode_legacy(error.as_bytes(), error.utf8_error().valid_up_to()),
        },
    };
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => (text.replace("\r\n", "\n"), saved),
        None => (text, saved),
    }
}

fn decode_legacy(bytes: &[u8], valid: usize) -> (String, Saved) {
    let decoded = guess_encoding(bytes).and_then(|encoding| {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        Some((text.into_owned(), Saved::Legacy(encoding)))
    });
    decoded.unwrap_or_else(|| (String::from_utf8_lossy(bytes).into(), Saved::Damaged(newlines(&bytes[..valid]) + 1)))
}

/// The encoding of bytes that are not UTF-8, where a guess can be trusted.
fn guess_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    /// With fewer bytes beyond ASCII, the detector takes some Chinese for Korean or Japanese.
    const ENOUGH_TO_TELL: usize = 64;
    let beyond_ascii = bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let stray: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    // The detector rules out UTF-8 for one stray byte, and would have all the rest misread.
    if stray * 8 <= beyond_ascii {
        return None;
    }
    // A short text needs three wide characters in a row. Those of GBK have high bytes throughout.
    let has_run_from = |least: u8| bytes.windows(6).any(|run| run.iter().all(|byte| *byte >= least));
    let region = match beyond_ascii {
        ENOUGH_TO_TELL.. => None,
        _ if has_run_from(0xa1) => Some(&b"cn"[..]),
        _ if has_run_from(0x80) => None,
        _ => return None,
    };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // Any bytes decode at one byte a character, so that nothing would show such a guess to be wrong.
    Some(detector.guess(region, Utf8Detection::Deny)).filter(|encoding| !encoding.is_single_byte())
}

/// The first line of a file that does not decode.
pub fn undecodable_line(bytes: Vec<u8>) -> Option<u32> {
    match decode(bytes).1 {
        Saved::Damaged(line) => Some(line),
        _ => None,
    }
}

fn newlines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}

/// The line, counted from 1, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> u32 {
    newlines(&text.as_bytes()[..offset.min(text.len())]) + 1
}

/// The column, in characters from 1, of the byte at `offset`.
pub fn column_at(text: &str, offset: usize) -> u32 {
    let before = &text[..text.floor_char_boundary(offset)];
    before.rsplit('\n').next().unwrap_or_default().chars().count() as u32 + 1
}

/// The bytes of the line that holds `offset`, without its line ending.
pub fn line_around(text: &str, offset: usize) -> std::ops::Range<usize> {
    let bytes = text.as_bytes();
    let start = memchr::memrchr(b'\n', &bytes[..offset]).map_or(0, |at| at + 1);
    start..memchr::memchr(b'\n', &bytes[offset..]).map_or(text.len(), |at| offset + at)
}

/// One line, fit to be quoted.
pub fn excerpt(text: &str, line: u32) -> String {
    let mut starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1));
    let start = starts.nth(line.saturating_sub(1) as usize);
    shortened(start.map_or("", |start| text[line_around(text, start)].trim()), 240)
}

/// Line numbers for many offsets into one text.
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    pub fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|end| *end < offset) as u32 + 1
    }
}

/// Where brackets first nest deeper than any real text does. Some parsers take quadratic time past such a place.
pub fn too_deep_at(text: &str) -> Option<usize> {
    const MAX_DEPTH: usize = 2000;
    // Counting is much quicker than following the depth, and settles most texts.
    if b"([{".iter().map(|bracket| memchr::memchr_iter(*bracket, text.as_bytes()).count()).sum::<usize>() <= MAX_DEPTH {
        return None;
    }
    let mut depth = 0usize;
    text.bytes().position(|byte| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// Estimates tokens: one for four bytes of alphabetic text, and one for each CJK character.
pub fn tokens(text: &str) -> usize {
    // These lead bytes start the three-byte characters from U+3000 on.
    // Counting in bytes, a chunk at a time, lets the compiler use vector instructions.
    let in_chunk = |chunk: &[u8]| chunk.iter().fold(0u8, |count, byte| count + u8::from((0xe3..=0xef).contains(byte)));
    let wide: usize = text.as_bytes().chunks(224).map(|chunk| usize::from(in_chunk(chunk))).sum();
    (text.len() - 3 * wide).div_ceil(4) + wide
}

/// The candidate that `wrong` is most likely a misspelling of.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let rated = candidates.into_iter().map(|known| {
        let lower = known.to_lowercase();
        let extends = lower.len().min(wrong.len()) > 3 && (lower.starts_with(&wrong) || wrong.starts_with(&lower));
        (strsim::normalized_damerau_levenshtein(&wrong, &lower).max(if extends { 0.65 } else { 0.0 }), known)
    });
    rated.filter(|(likeness, _)| *likeness >= 0.65).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, known)| known)
}

/// Whether `word` stands in `text` with no letter, digit or underscore against it.
pub fn has_word(text: &str, word: &str) -> bool {
    let joins = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let bytes = text.as_bytes();
    !word.is_empty()
        && memchr::memmem::find_iter(bytes, word)
            .any(|at| !joins(bytes[..at].last()) && !joins(bytes.get(at + word.len())))
}

#[cfg(test)]
mod tests {
    use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS};

    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let utf16 = "\u{feff}技能说明\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, saved) in [
            ("技能说明\r\n".into(), Saved::Utf8),
            ("\u{feff}技能说明\n".into(), Saved::Utf8Bom),
            (utf16, Saved::Utf16),
            (GBK.encode("技能说明\n").0.into_owned(), Saved::Legacy(GBK)),
        ] {
            assert_eq!(decode(bytes), ("技能说明\n".to_owned(), saved));
        }
    }

    #[test]
    fn east_asian_encodings_are_told_apart() {
        for (encoding, text) in [
            (GBK, "Portal 都需要"),
            (GBK, "统计一段文字的字数和段落数。当用户要求统计字数，或者想知道文章有多长的时候使用。"),
            (BIG5, "統計一段文字的字數和段落數。當使用者要求統計字數，或者想知道文章有多長的時候使用。"),
            (SHIFT_JIS, "文章の単語数を数えます。"),
            (EUC_KR, "글의 단어 수와 문단 수를 셉니다. 사용자가 글이 얼마나 긴지 알고 싶어할 때 사용합니다."),
        ] {
            assert_eq!(decode(encoding.encode(text).0.into()), (text.into(), Saved::Legacy(encoding)));
        }
    }

    #[test]
    fn a_stray_byte_leaves_the_rest_of_utf8_as_it_is() {
        let bytes = ["技能说明\n".as_bytes(), b"caf\xe9s"].concat();
        assert_eq!(decode(bytes), ("技能说明\ncaf\u{fffd}s".into(), Saved::Damaged(2)));
    }

    #[test]
    fn latin1_is_damage_and_not_chinese() {
        assert_eq!(decode(b"one\ncaf\xe9s\n".to_vec()).1, Saved::Damaged(2));
    }

    #[test]
    fn chinese_costs_a_token_a_character() {
        assert_eq!((tokens("人物场景"), tokens("eight ch")), (4, 2));
    }
}
