//! Masks secret values before anything is stored or printed.

use aho_corasick::AhoCorasick;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::parse::{one_of, pattern};

const MASK: &str = "[masked]";
/// A secret's first characters are masked from this many on, since scripts print such prefixes.
const SHORTEST_PREFIX: usize = 8;
/// Shorter values, such as `1` or `true`, would mask ordinary words and hide nothing.
const SHORTEST_SECRET: usize = 5;

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut words = name.split(['_', '-', '.']);
    let last = words.next_back().unwrap_or_default();
    let is_secret = |word: &str| {
        one_of(
            word,
            "KEY KEYS PASS PASSWD PASSPHRASE CREDENTIAL CREDENTIALS AUTH AUTHORIZATION COOKIE PAT DSN WEBHOOK JWT BEARER SECRETS",
        ) || ["TOKEN", "SECRET", "PASSWORD", "APIKEY"].iter().any(|end| word.ends_with(end))
    };
    let is_setting = one_of(last, "SOCK DIR PATH FILE LIMIT COUNT TYPE MODE METHOD ENABLED NAME TTL HEADER PREFIX");
    is_secret(last) || last == "PWD" && name != "PWD" || !is_setting && words.any(is_secret)
}

/// The passwords of the URLs in a value. A lone user name is a token.
fn url_passwords(value: &str) -> impl Iterator<Item = &str> {
    let credentials = pattern!(r"://(?:[^/\s:@]*:([^/\s]+)|([^/\s:@]{16,}))@").captures_iter(value);
    credentials.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}

/// A secret as it is, as JSON and as a URL write it, and line by line, since output is often read so.
fn spellings(secret: &str) -> Vec<String> {
    let quoted = Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let as_ascii = |c: char| match c.is_ascii() {
        true => c.to_string(),
        false => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut all = vec![secret.into(), in_json.into(), in_json.chars().map(as_ascii).collect()];
    all.extend([in_url.replace('+', "%20"), in_url].into_iter().filter(|_| common_start(secret) == 0));
    // A key's armour and a file's brackets are the same in all of them.
    let lines = secret
        .lines()
        .map(|line| line.trim().rsplit_once(": ").map_or(line.trim(), |(_, value)| value.trim_matches(['"', ','])));
    let is_telling = |line: &&str| secret.contains('\n') && line.len() >= SHORTEST_PREFIX && !line.starts_with("-----");
    all.extend(lines.filter(is_telling).map(String::from));
    all.dedup();
    all
}

/// How many bytes a secret starts with that many harmless texts start with too: a URL's host, or a key's armour.
fn common_start(secret: &str) -> usize {
    pattern!(r"\A(?:\w+://[^/@]*/|-----BEGIN [A-Z ]+-----|\{(?:\\n|\s)*\\?\x22\w+\\?\x22: ?)|\A\w+://")
        .find(secret)
        .map_or(0, |start| start.len())
}

/// Whether two texts may have been the same before they were masked. Two scans need not have had the same secrets.
pub fn could_be(one: &str, other: &str) -> bool {
    let fits = |masked: &str, plain: &str| {
        let parts = || masked.split(MASK).map(regex::escape).collect::<Vec<_>>().join(".+");
        masked.contains(MASK) && regex::Regex::new(&format!("(?s)^{}$", parts())).is_ok_and(|form| form.is_match(plain))
    };
    one == other || fits(one, other) || fits(other, one)
}

pub fn is_credential(name: &str, value: &str) -> bool {
    is_secret_name(name) || url_passwords(value).next().is_some()
}

/// Changes every text in `data`, apart from the words that say which variant of an enum it is.
pub fn in_texts<T: Serialize + DeserializeOwned>(data: T, change: &dyn Fn(&mut String)) -> T {
    fn visit(value: &mut Value, change: &dyn Fn(&mut String)) {
        match value {
            Value::String(text) => change(text),
            Value::Array(items) => items.iter_mut().for_each(|item| visit(item, change)),
            Value::Object(fields) => {
                let texts =
                    fields.iter_mut().filter(|(key, _)| !one_of(key, "kind check how why need step agent wanted"));
                texts.for_each(|(_, field)| visit(field, change));
            }
            _ => {}
        }
    }
    let Ok(mut value) = serde_json::to_value(&data) else { return data };
    visit(&mut value, change);
    serde_json::from_value(value).unwrap_or(data)
}

#[derive(Debug, Default, Clone)]
pub struct Redactor {
    secrets: Vec<String>,
    starts: Option<AhoCorasick>,
}

impl Redactor {
    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self::default().with(variables)
    }

    /// For its own secrets, and those among `variables`.
    pub fn with<'a>(&self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut secrets = self.secrets.clone();
        for (name, value) in variables {
            secrets.extend(is_secret_name(name).then(|| spellings(value.trim())).into_iter().flatten());
            for password in url_passwords(value) {
                secrets.push(password.into());
                secrets.extend(spellings(&percent_encoding::percent_decode_str(password).decode_utf8_lossy()));
            }
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET && secret != "false");
        if secrets.len() == self.secrets.len() {
            return self.clone();
        }
        let starts =
            secrets.iter().map(|secret| &secret.as_bytes()[..secret.len().min(common_start(secret) + SHORTEST_PREFIX)]);
        Self { starts: (!secrets.is_empty()).then(|| AhoCorasick::new(starts).ok()).flatten(), secrets }
    }

    /// For the secrets among this process's variables.
    pub fn of_host() -> Self {
        let variables: Vec<_> = std::env::vars_os().collect();
        Self::new(variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?))))
    }

    pub fn bytes(&self, text: &[u8]) -> Vec<u8> {
        let (mut masked, mut done) = (Vec::with_capacity(text.len()), 0);
        let mut found: Vec<_> = self.starts.iter().flat_map(|starts| starts.find_overlapping_iter(text)).collect();
        found.sort_by_key(|found| found.start());
        for found in found {
            let secret = self.secrets[found.pattern()].as_bytes();
            let length = text[found.start()..].iter().zip(secret).take_while(|(a, b)| a == b).count();
            if found.start() >= done {
                masked.extend([&text[done..found.start()], MASK.as_bytes()].concat());
            }
            done = done.max(found.start() + length);
        }
        masked.extend(&text[done..]);
        masked
    }

    pub fn mask_data<T: Serialize + DeserializeOwned>(&self, data: T) -> T {
        if self.secrets.is_empty() { data } else { in_texts(data, &|text| self.mask(text)) }
    }

    pub fn mask(&self, text: &mut String) {
        if self.starts.as_ref().is_some_and(|starts| starts.is_match(text.as_str())) {
            *text = String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_prefixes_and_url_passwords_are_masked() {
        let redactor = Redactor::new([
            ("MAPS_API_KEY", "sk-0123456789"),
            ("INDEX", "https://me:hunter22@host/"),
            ("NAME", "ordinary"),
        ]);
        let mut text = "sk-0123456789 sk-01234... sk-012 hunter22 ordinary".to_owned();
        redactor.mask(&mut text);
        assert_eq!(text, "[masked] [masked]... sk-012 [masked] ordinary");
    }

    #[test]
    fn a_secret_is_masked_in_each_spelling_and_its_common_start_is_not() {
        let key = "-----BEGIN KEY-----\nfirstlineofit\nsecondlineofit\n-----END KEY-----";
        let secrets =
            [("SIGNING_KEY", key), ("DB_PASSWORD", "ab\"cdé-tail"), ("WEBHOOK", "https://hooks.example.com/T0/B1")];
        let redactor = Redactor::new(secrets);
        for (text, left) in [
            ("secondlineofit", "[masked]"),
            (&Value::from(key).to_string(), "\"[masked]\""),
            (r#"ab\"cd\u00e9-tail ab%22cd%C3%A9-tail"#, "[masked] [masked]"),
            ("https://hooks.example.com/T0/B1 https://api.example.com", "[masked] https://api.example.com"),
            ("-----BEGIN CERTIFICATE-----", "-----BEGIN CERTIFICATE-----"),
        ] {
            assert_eq!(redactor.bytes(text.as_bytes()), left.as_bytes(), "{text}");
        }
    }

    #[test]
    fn settings_about_secrets_are_not_secrets() {
        assert!(
            ["GITHUB_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "MYSQL_PWD"]
                .iter()
                .all(|name| is_secret_name(name))
        );
        assert!(!["PWD", "MAX_TOKENS", "SSH_AUTH_SOCK", "KEYBOARD", "AUTHOR"].iter().any(|name| is_secret_name(name)));
    }
}
