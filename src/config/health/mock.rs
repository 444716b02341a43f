//! `[[case.mock]]`: what an address answers inside the sandbox.

use std::collections::BTreeMap;

use hyper::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use super::{LONGEST_TIMEOUT, validate_each, validate_source};
use crate::config::toml_file::{Invalid, Place};

const MAX_REPLIES: usize = 100;

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Mock {
    pub url: String,
    pub method: Option<String>,
    pub status: Option<u16>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Seconds before the answer.
    #[serde(default)]
    pub delay: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_file: Option<String>,
    /// What `body_file` holds, once it is read.
    #[serde(skip)]
    pub file_content: Option<Vec<u8>>,
    /// One for each request in turn. The last one repeats.
    #[serde(default, rename = "reply", skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<MockReply>,
}

/// One answer of a sequence. Its mock gives the status, headers and delay that it leaves out.
#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct MockReply {
    pub status: Option<u16>,
    pub body: String,
    pub body_file: Option<String>,
    #[serde(skip)]
    pub file_content: Option<Vec<u8>>,
    pub headers: BTreeMap<String, String>,
    pub delay: Option<f64>,
}

impl Mock {
    /// Of a `body_file`.
    pub const MAX_BYTES: usize = 8 << 20;

    /// The same address and headers, with one empty answer.
    pub fn emptied(&self) -> Self {
        Self { url: self.url.clone(), method: self.method.clone(), headers: self.headers.clone(), ..Self::default() }
    }

    /// Its answers in turn, each complete. There is at least one.
    pub fn answers(&self) -> Vec<MockReply> {
        let only = self.replies.is_empty().then(|| MockReply {
            body: self.body.clone(),
            body_file: self.body_file.clone(),
            file_content: self.file_content.clone(),
            ..MockReply::default()
        });
        let complete = |mut reply: MockReply| {
            for (name, value) in &self.headers {
                if reply.headers.keys().all(|own| !own.eq_ignore_ascii_case(name)) {
                    reply.headers.insert(name.clone(), value.clone());
                }
            }
            MockReply { status: reply.status.or(self.status), delay: reply.delay.or(Some(self.delay)), ..reply }
        };
        self.replies.iter().cloned().chain(only).map(complete).collect()
    }

    pub(super) fn validate(&self, table: Place) -> Result<(), Invalid> {
        if !url::Url::parse(&self.url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            let message = format!("`{}` is not a web address", self.url);
            return Err(table.key("url").invalid(message, "Start it with https://."));
        }
        self.validate_ranges(table, self.status, self.delay)?;
        validate_source(table, ("body_file", &self.body_file), "body")?;
        if !self.replies.is_empty() && (!self.body.is_empty() || self.body_file.is_some()) {
            let key = if self.body_file.is_some() { "body_file" } else { "body" };
            let message = format!("the mock of {} has both `{key}` and replies", self.url);
            return Err(table.key(key).invalid(message, "Move the body into a [[case.mock.reply]] of its own."));
        }
        validate_each((table, "reply"), &self.replies, MAX_REPLIES, |reply, table| {
            self.validate_ranges(table, reply.status, reply.delay.unwrap_or_default())?;
            let is_unfit = |(name, value): &(&String, &String)| {
                name.parse::<HeaderName>().is_err() || value.parse::<HeaderValue>().is_err()
            };
            if let Some((name, _)) = reply.headers.iter().find(is_unfit) {
                let remedy = "Give a name without spaces or colons, and a value of one line.";
                return Err(table.key("headers").key(name).invalid(format!("`{name}` is not a valid header"), remedy));
            }
            validate_source(table, ("body_file", &reply.body_file), "body")
        })
    }

    fn validate_ranges(&self, table: Place, status: Option<u16>, delay: f64) -> Result<(), Invalid> {
        let in_range = [
            ("status", (200..600).contains(&status.unwrap_or(200))),
            ("delay", (0.0..=LONGEST_TIMEOUT).contains(&delay)),
        ];
        if let Some((key, _)) = in_range.iter().find(|(_, holds)| !holds) {
            let message = format!("the mock of {} has a {key} out of range", self.url);
            return Err(table.key(key).invalid(message, "Give a status from 200 to 599, and a delay in seconds."));
        }
        Ok(())
    }
}
