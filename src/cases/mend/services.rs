//! What stands in for the world outside: dummy keys, replies and programs.

use serde_json::{Value, json};
use url::Url;

use super::{DUMMY, Mender};
use crate::blame::Inputs;
use crate::cases::data::values::{self, mentions};
use crate::cases::data::{self, Wanted, made};
use crate::cases::inputs::Slot;
use crate::cases::{launch, samples};
use crate::config::health::{Mock, StandIn};
use crate::parse::shape::{Access, Shape, Source};
use crate::parse::text::has_word;
use crate::parse::{one_of, pattern};
use crate::redact::is_secret_name;
use crate::rules::is_ambient;

const DUMMY_ADDRESS: &str = "https://api.example.com";
const MAX_MOCKS: usize = 12;
const MAX_STAND_INS: usize = 8;
/// The types of file that a stand-in makes, where its script mentions them.
const PRODUCTS: &str = "pdf png jpg gif webp svg mp4 mp3 wav docx xlsx pptx html md txt json zip";
/// Makes each absent file that an argument names, and the one named after the input that converters write.
const MAKES_OUTPUTS: &str = r#"for word; do
    word=${word#-*=}; sample=~/.stand-in/sample.${word##*.}
    [ -e "$word" ] || [ ! -f "$sample" ] || cp "$sample" "$word" 2>/dev/null
    case $flag in --outdir) folder=$word ;; --convert-to) type=${word%%:*} ;; esac
    flag=$word
done
name=${word##*/}
[ -z "$type" ] || cp ~/.stand-in/sample."$type" "${folder:-.}/${name%.*}.$type" 2>/dev/null
"#;

/// The usual reply of a language model's API, by the end of its path.
fn model_reply(url: &str, text: &str) -> Option<Value> {
    let tokens = json!({"prompt_tokens": 127, "completion_tokens": 23, "total_tokens": 150, "input_tokens": 127, "output_tokens": 23});
    let openai = json!({
        "id": "reply-17", "object": "chat.completion", "created": 1_741_944_600, "model": "sample", "usage": tokens,
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
    });
    let anthropic = json!({
        "id": "reply-17", "type": "message", "role": "assistant", "model": "sample", "stop_reason": "end_turn",
        "content": [{"type": "text", "text": text}], "usage": tokens,
    });
    let gemini =
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]});
    let has = |parts: [&str; 2]| parts.iter().any(|part| url.contains(part));
    match () {
        () if has(["/embeddings", ":embed"]) => {
            Some(json!({"data": [{"index": 0, "embedding": [0.17, 0.23, 0.41]}], "usage": tokens}))
        }
        () if has(["/chat/completions", "//api.openai.com/*"]) => Some(openai),
        () if has(["/v1/messages", "//api.anthropic.com/*"]) => Some(anthropic),
        () if has([":generateContent", "//generativelanguage.googleapis.com/*"]) => Some(gemini),
        () => None,
    }
}

/// Adds to `shape` what only `other` has.
fn merge(shape: &mut Shape, other: &Shape) {
    for (key, inner) in &other.keys {
        match shape.keys.iter_mut().find(|(own, _)| own == key) {
            Some((_, own)) => merge(own, inner),
            None => shape.keys.push((key.clone(), inner.clone())),
        }
    }
    for (own, inner) in [(&mut shape.item, &other.item), (&mut shape.entry, &other.entry)] {
        inner.iter().for_each(|inner| merge(own.get_or_insert_default(), inner));
    }
    shape.kind = shape.kind.max(other.kind);
    shape.examples.extend(other.examples.iter().cloned());
}

impl Mender<'_> {
    pub(super) fn variable(&mut self, name: &str) {
        if self.case.dummies.contains_key(name) || is_ambient(name) && !has_word(self.said, name) {
            return;
        }
        let slot = Slot { name: name.into(), ..Slot::default() };
        let last = values::words(name).pop().unwrap_or_default();
        let value = match last.as_str() {
            "dir" | "path" | "root" | "home" | "file" | "folder" => self.supplier.value(&slot),
            "url" | "uri" | "endpoint" | "base" | "webhook" => DUMMY_ADDRESS.into(),
            "host" | "server" if mentions(name, "api") => DUMMY_ADDRESS.into(),
            "port" | "timeout" | "count" | "limit" => values::number(name, &[], 0).to_string(),
            _ if is_secret_name(name) => format!("{}{DUMMY}", self.prefix_of(name)),
            _ => values::text(name, 0),
        };
        self.supplier.note(Inputs::MadeUp, format!("a dummy value for {name}"));
        self.case.dummies.insert(name.into(), value);
    }

    /// How the code checks, or the documents show, that a key begins.
    fn prefix_of(&self, name: &str) -> &str {
        let source = self.study.source();
        let checked =
            pattern!(r#"(?i)(?:key|token|secret)\w*"?(?:\.starts_?with\(\(?["']| +[!=]= +"?)([\w-]{1,12}[-_])["'*]"#);
        let in_code = checked.captures(source).and_then(|found| found.get(1));
        let shown = || {
            let text = &self.study.skill.entry().text;
            let after = |(at, _)| pattern!(r#"^=["']?([a-z]{2,4}[-_])"#).captures(&text[at + name.len()..])?.get(1);
            text.match_indices(name).filter_map(after).find(|prefix| !one_of(prefix.as_str(), "your- your_ my- my_"))
        };
        in_code.or_else(shown).map_or("", |prefix| prefix.as_str())
    }

    /// The JSON that the script expects of the sources that `fit`, if it parses any.
    fn canned(&self, hint: &str, fits: &dyn Fn(&Source) -> bool) -> Option<Value> {
        let is_parsed = |access| matches!(access, Access::Read(Some("json" | "jsonl")));
        let mut shape = Shape::default();
        let parsed: Vec<_> =
            self.study.flow().uses.iter().filter(|own| fits(&own.source) && is_parsed(own.access)).collect();
        parsed.iter().for_each(|own| merge(&mut shape, &own.shape));
        let shown = data::shown_data(&self.study, &Wanted { name: "", hint, format: "json", shape: &shape });
        let mut data = shown.map_or_else(|| made::value("", &shape, 0), |(data, ..)| data);
        made::complete(&mut data, &shape);
        (!parsed.is_empty()).then(|| if data.is_object() || data.is_array() { data } else { json!({"name": "sample"}) })
    }

    /// The mock that answers an address: its own, or else its host's.
    pub(super) fn mock_for(&self, url: &str) -> Option<usize> {
        let answers = |mock: &Mock| url.starts_with(mock.url.trim_end_matches('*'));
        (0..self.case.mocks.len())
            .filter(|at| answers(&self.case.mocks[*at]))
            .max_by_key(|at| self.case.mocks[*at].url.len())
    }

    pub(super) fn reply(&mut self, address: &str) {
        let Some(url) = Url::parse(address).ok().filter(|url| one_of(url.scheme(), "http https")) else { return };
        let origin = url.origin().ascii_serialization();
        if self.case.mocks.len() >= MAX_MOCKS || self.mock_for(url.as_str()).is_some() {
            return;
        }
        let study = self.study.clone();
        let spellings = study
            .flow()
            .uses
            .iter()
            .filter_map(|own| if let Source::Reply(own) = &own.source { Some(own) } else { None });
        // Each path that the code spells out gets its own reply, and the rest of the host one with all their keys.
        for spelling in
            spellings.filter(|own| own.starts_with(&origin) || own.starts_with(['*', '‹'])).take(MAX_MOCKS / 2)
        {
            let rest = spelling.strip_prefix(&origin).unwrap_or(spelling).split('?').next().unwrap_or_default();
            let is_fixed = rest.starts_with('/') && rest.len() > 1 && !rest.contains(['*', '‹']);
            if is_fixed {
                self.mock(
                    format!("{origin}{rest}"),
                    address,
                    &|source| matches!(source, Source::Reply(own) if own == spelling),
                );
            }
        }
        let is_reply = |source: &Source| matches!(source, Source::Reply(_));
        let is_known = study.parsed(is_reply).is_some();
        self.mock(format!("{origin}/*"), address, &|source| {
            if is_known { is_reply(source) } else { *source == Source::Unknown }
        });
        self.supplier.note(Inputs::MadeUp, format!("made-up replies from {origin}"));
    }

    fn mock(&mut self, url: String, asked: &str, fits: &dyn Fn(&Source) -> bool) {
        let inner = self.study.parsed(|source| *source == Source::Unknown).filter(|(_, shape)| shape.size() > 0);
        let text = inner.map_or_else(|| values::text("text", 0), |(_, shape)| made::value("", shape, 0).to_string());
        let usual = model_reply(&url, &text).or_else(|| model_reply(asked, &text));
        let data = match (usual, self.canned("response reply answers returns", fits)) {
            (Some(Value::Object(usual)), Some(Value::Object(own))) => Some(own.into_iter().chain(usual).collect()),
            (usual, own) => usual.or(own),
        };
        let page = || {
            let format = self.study.parsed(fits).map_or("html", |(format, _)| format);
            let is_api = format == "html" && asked.contains("api") && self.study.source().contains("json");
            String::from_utf8(samples::of_type(if is_api { "json" } else { format }).unwrap_or_default())
                .unwrap_or_default()
        };
        let body = data.map_or_else(page, |data| data.to_string());
        self.case.mocks.push(Mock { url, body, ..Mock::default() });
    }

    /// Has the stand-ins write an output that no argument of theirs names.
    pub(super) fn made_by_stand_in(&mut self, file: &str) {
        let sample = format!("~/.stand-in/sample.{}", crate::parse::path::extension(file));
        let line = format!("[ -e {0} ] || cp {sample} {0} 2>/dev/null\n", crate::cases::quote(file));
        if self.supplier.files.iter().any(|(own, _)| *own == sample) {
            self.case
                .stand_ins
                .iter_mut()
                .filter(|own| !own.prelude.contains(&line))
                .for_each(|own| own.prelude += &line);
        }
    }

    pub(super) fn program(&mut self, name: &str) {
        let known = &self.case.stand_ins;
        // With a stand-in for an interpreter, the work itself would be left out.
        let starts_script = launch::program(self.study.skill, self.study.script).split(' ').next() == Some(name);
        let runs_code =
            starts_script || crate::parse::toolchain::launcher(name).is_some() || one_of(name, "uv pip pip3 sudo");
        let is_a_file = name.contains('/') || samples::is_known(crate::parse::path::extension(name));
        if runs_code || is_a_file || known.len() >= MAX_STAND_INS || known.iter().any(|own| own.program == name) {
            return;
        }
        let is_own = |source: &Source| matches!(source, Source::Program(own) if own == name || own == "*");
        let is_lost = |source: &Source| *source == Source::Unknown && self.study.source().contains("--json");
        let printed = self.canned(name, &is_own).or_else(|| self.canned(name, &is_lost));
        let study = self.study.clone();
        for extension in
            PRODUCTS.split(' ').filter(|own| study.source().contains(own) || self.case.command.contains(own))
        {
            self.supplier
                .put(&format!("~/.stand-in/sample.{extension}"), samples::of_type(extension).unwrap_or_default());
        }
        self.supplier.note(Inputs::MadeUp, format!("a stand-in for {name}"));
        let stdout = printed.map_or("17\n".into(), |data| format!("{data}\n"));
        self.case.stand_ins.push(StandIn {
            program: name.into(),
            stdout,
            prelude: MAKES_OUTPUTS.into(),
            ..StandIn::default()
        });
    }
}
