//! Values that fit the name of a key, a column or an argument.

use serde_json::Value;

use crate::parse::one_of;
use crate::parse::shape::Kind;

/// The last words of names, and texts for them in turn.
const TEXTS: &[(&str, [&str; 3])] = &[
    ("email mail recipient sender", ["ada@example.com", "ben@example.com", "cam@example.com"]),
    (
        "url uri link href endpoint website webhook",
        ["https://example.com/", "https://example.com/b", "https://example.com/c"],
    ),
    ("host hostname domain", ["example.com", "example.org", "example.net"]),
    ("ip", ["192.0.2.17", "192.0.2.23", "192.0.2.41"]),
    ("date day deadline since from start due", ["2025-01-14", "2025-02-18", "2025-03-22"]),
    ("until end", ["2025-04-26", "2025-05-11", "2025-06-15"]),
    ("at time timestamp datetime created updated modified ts", MOMENTS),
    ("month period", ["2025-01", "2025-02", "2025-03"]),
    ("quarter", ["Q1", "Q2", "Q3"]),
    ("timezone tz", ["UTC", "UTC", "UTC"]),
    ("id ids uuid sku", ["item-17", "item-23", "item-41"]),
    ("color colour hex accent background foreground bg fg dark light", ["#0066CC", "#1F3864", "#F4F1EA"]),
    ("version", ["1.4.2", "1.5.0", "2.0.0"]),
    ("author owner user assignee person customer", ["Ada Park", "Ben Ortiz", "Cam Reed"]),
    ("phone", ["+12025550117", "+12025550123", "+12025550141"]),
    ("currency", ["USD", "EUR", "GBP"]),
    ("country", ["US", "DE", "GB"]),
    ("city location", ["London", "Berlin", "Boston"]),
    ("lang language locale", ["en", "en", "en"]),
    ("priority severity risk level", ["high", "medium", "low"]),
    ("branch ref base", ["main", "main", "main"]),
    ("repo repository", ["example/shop", "example/docs", "example/site"]),
    ("path file filename", ["src/app.py", "src/index.js", "README.md"]),
    ("command cmd", ["echo sample", "echo second", "echo third"]),
    ("token apikey password secret", ["skillpulse-dummy-value"; 3]),
    ("sql", ["SELECT name FROM users WHERE id = 17"; 3]),
    ("base64 b64", ["c2FtcGxl"; 3]),
    ("title headline subject heading topic", ["Faster checkout", "A shorter form", "Prices in a cache"]),
    (
        "text description content body message summary prompt question comment note notes abstract task goal",
        [
            "Checkout is slow, and 27% of customers leave before they pay.",
            "Ask for the address only once.",
            "Keep the price list in a cache.",
        ],
    ),
];
const MOMENTS: [&str; 3] = ["2025-01-14T09:30:00", "2025-02-18T11:45:00", "2025-03-22T16:10:00"];
const NUMBERS: &[(&str, [i64; 3])] = &[
    ("year", [2023, 2024, 2025]),
    ("port", [8417, 8423, 8441]),
    ("width height", [320, 240, 480]),
    ("score rating rank level priority weight impact effort confidence", [4, 5, 4]),
    (
        "n count num number days hours minutes seconds weeks months years limit top max min size quantity qty points \
      duration timeout age index length depth",
        [7, 12, 9],
    ),
    ("percent percentage pct rate ratio share margin", [37, 58, 23]),
    ("amount price cost revenue total budget value salary spend balance tokens arr mrr usd", [1270, 2390, 580]),
];

/// The words of a name in any spelling, in lower case.
pub fn words(text: &str) -> Vec<String> {
    let spaced = crate::parse::pattern!("([a-z])([A-Z])").replace_all(text, "$1 $2").to_lowercase();
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

pub fn mentions(text: &str, list: &str) -> bool {
    words(text).iter().any(|word| one_of(word, list))
}

/// The row of the last word of `name` that a table knows.
fn row<T: Copy>(table: &[(&str, [T; 3])], name: &str, turn: usize) -> Option<T> {
    let of_word = |word: &String| table.iter().find(|(known, _)| one_of(word, known)).map(|(_, row)| row[turn % 3]);
    words(name).iter().rev().find_map(of_word)
}

/// The kind that a name alone suggests.
pub fn kind(name: &str) -> Kind {
    let words = words(name);
    let (first, last) = (words.first().map_or("", String::as_str), words.last().map_or("", String::as_str));
    match () {
        () if one_of(first, "is has can should") || one_of(last, "enabled ok success required active") => Kind::Flag,
        () if row(TEXTS, last, 0).is_some() || one_of(last, "name type") => Kind::Text,
        () if row(NUMBERS, name, 0).is_some() => Kind::Number,
        () => Kind::Text,
    }
}

/// A number that is easy to tell from a script's own constants, within `bounds` where those make a range.
pub fn number(name: &str, bounds: &[f64], turn: usize) -> Value {
    let usual = row(NUMBERS, name, turn).unwrap_or([17, 23, 41][turn % 3]);
    let (low, high) = (bounds.iter().copied().fold(f64::MAX, f64::min), bounds.iter().copied().fold(0.0, f64::max));
    match () {
        () if high > 0.0 && high <= 1.0 && (low < high || high < 1.0) => [0.37, 0.58, 0.23][turn % 3].into(),
        () if low < high && !(low..=high).contains(&(usual as f64)) => {
            ((low + 3.0 * high) / 4.0).ceil().clamp(low, high).to_string().parse::<i64>().unwrap_or(usual).into()
        }
        () => usual.into(),
    }
}

pub fn text(name: &str, turn: usize) -> String {
    let last = words(name).pop().unwrap_or_default();
    let known = row(TEXTS, &last, turn).or_else(|| row(TEXTS, name, turn).filter(|_| !one_of(&last, "name type")));
    known.unwrap_or(["sample", "second", "third"][turn % 3]).into()
}

pub fn date(name: &str, turn: usize) -> String {
    Some(text(name, turn)).filter(|text| text.starts_with("2025-")).unwrap_or_else(|| text("date", turn))
}
