//! Whether bytes are a whole picture.

use crate::parse::pattern;

pub fn raster(bytes: &[u8]) -> Option<Result<(), String>> {
    let tail = &bytes[bytes.len().saturating_sub(32)..];
    let ends_with = |mark: &[u8]| memchr::memmem::find(tail, mark).is_some();
    let (format, whole) = match bytes {
        [0x89, b'P', b'N', b'G', ..] => ("PNG", ends_with(b"IEND") && memchr::memmem::find(bytes, b"IDAT").is_some()),
        [0xff, 0xd8, 0xff, ..] => ("JPEG", ends_with(&[0xff, 0xd9])),
        [b'G', b'I', b'F', b'8', ..] => ("GIF", bytes.ends_with(b";")),
        [b'R', b'I', b'F', b'F', a, b, c, d, b'W', b'E', b'B', b'P', ..] => {
            ("WebP", bytes.len() >= u32::from_le_bytes([*a, *b, *c, *d]) as usize + 8)
        }
        _ => return None,
    };
    Some(whole.then_some(()).ok_or(format!("the {format} picture is cut short")))
}

pub fn svg(text: &str) -> Option<Result<(), String>> {
    let start = pattern!(r"<svg[\s>/]").find(text)?.start();
    let Some(end) = text.rfind("</svg>").filter(|end| *end > start) else {
        return Some(Err("the SVG is empty or never closed".into()));
    };
    // Inside a page, HTML's rules apply, and those allow what XML does not.
    if pattern!(r"(?i)<(html|body|div|figure|main|section)[\s>]").is_match(&text[..start]) {
        return Some(
            super::structure::selects(&text[start..end], "svg > *").then_some(()).ok_or("the SVG draws nothing".into()),
        );
    }
    let several = format!("<all xmlns:xlink=\"x\">{}</svg></all>", &text[start..end]);
    let options = roxmltree::ParsingOptions { nodes_limit: 1_000_000, ..Default::default() };
    Some(match roxmltree::Document::parse_with_options(&several, options) {
        Ok(picture) if picture.descendants().filter(roxmltree::Node::is_element).count() > 2 => Ok(()),
        Ok(_) => Err("the SVG draws nothing".into()),
        Err(error) => Err(format!("the SVG is not well-formed: {error}")),
    })
}
