//! Content for an input, from the best source that the skill has: its bundled samples, the samples that it shows, its
//! schemas, and last the keys that its code reads.

pub mod formats;
pub mod made;
mod schema;
pub mod shown;
pub mod values;

use serde_json::Value;

use self::values::{mentions, words};
use super::samples;
use super::study::Study;
use crate::blame::Inputs;
use crate::parse::shape::Shape;
use crate::parse::{one_of, path};

const SAMPLE_FOLDERS: &str =
    "assets examples example samples sample fixtures data testdata test_data sample_data files tests test";
const MAX_BUNDLED: usize = 40;

pub struct Content {
    pub bytes: Vec<u8>,
    pub inputs: Inputs,
    /// Where it comes from, in words that follow the input's name.
    pub origin: String,
}

/// What an input is to be.
pub struct Wanted<'a> {
    /// Its file's name, if it has one.
    pub name: &'a str,
    /// Words that describe it.
    pub hint: &'a str,
    pub format: &'a str,
    pub shape: &'a Shape,
}

impl Content {
    fn made_up(bytes: Vec<u8>, origin: &str) -> Self {
        Self { bytes, inputs: Inputs::MadeUp, origin: origin.into() }
    }
}

/// How many words of `own` begin like one of `others`.
fn likeness(own: &str, others: &str) -> usize {
    let others = words(others);
    let is_alike = |a: &String, b: &String| a.len() > 2 && b.len() > 2 && (a.starts_with(b) || b.starts_with(a));
    words(own).iter().filter(|a| others.iter().any(|b| is_alike(a, b))).count()
}

impl Wanted<'_> {
    /// The shape of all the content, where `shape` is that of a row.
    pub fn whole(&self) -> Shape {
        match formats::has_rows(self.format) {
            true => Shape { item: Some(self.shape.clone().into()), ..Shape::default() },
            false => self.shape.clone(),
        }
    }

    /// How many of the keys that the code reads a sample has; `None` where it is a sample of something else.
    fn fit(&self, data: &Value, is_named: bool) -> Option<usize> {
        let shape = self.whole();
        let (fit, size) = (made::fit(&shape, data), shape.size());
        let (top, own) = match (data.get(0), &shape.item) {
            (Some(first), Some(item)) => (first, &**item),
            _ => (data, &shape),
        };
        let has_required = own.keys.iter().all(|(key, own)| !own.is_required || top.get(key).is_some());
        let keys = top.as_object().into_iter().flat_map(|pairs| pairs.keys());
        let is_all_read = fit > 1
            && has_required
            && keys.clone().filter(|key| own.key(key).is_some()).count() * 3 >= keys.count() * 2;
        (size == 0 || fit * 2 >= size || is_all_read || is_named && fit > 0).then_some(fit)
    }
}

/// The bundled samples that can serve, best first.
pub fn bundled<'s>(study: &Study<'s>, wanted: &Wanted) -> Vec<&'s str> {
    let is_sample = |file: &&str| {
        let in_place = path::parent(file).split('/').any(|folder| one_of(folder, SAMPLE_FOLDERS))
            || mentions(path::stem(file), "sample example");
        in_place
            && samples::usual(path::extension(file)) == wanted.format
            && !mentions(file, "expected schema template evals output outputs invalid bad broken readme")
            && study.skill.script(file).is_none_or(|script| script.role == crate::skill::Role::Material)
    };
    let rank = |file: &'s str| {
        let (stem, name) = (path::stem(file), path::file_name(file));
        let by_name = 2 * likeness(stem, &format!("{} {}", path::stem(wanted.name), wanted.hint))
            + likeness(stem, path::stem(&study.script.path))
            + 3 * usize::from(study.script.source.contains(name) || name == path::file_name(wanted.name));
        let data = formats::holds_data(wanted.format).then(|| formats::read(wanted.format, &study.skill.read(file)?));
        let fit = data.flatten().map_or(Some(0), |data| wanted.fit(&data, by_name > 2))?;
        Some((std::cmp::Reverse((fit, by_name)), file))
    };
    let mut found: Vec<_> = study.skill.files.own().filter(is_sample).take(MAX_BUNDLED).filter_map(rank).collect();
    found.sort();
    found.into_iter().map(|(_, file)| file).collect()
}

pub fn content(study: &Study, wanted: &Wanted) -> Option<Content> {
    let copy = |file: &str, inputs| {
        Some(Content { bytes: study.skill.read_bytes(file)?, inputs, origin: format!("a copy of {file}") })
    };
    let well_known = || samples::well_known(wanted.name).map(|bytes| Content::made_up(bytes, "a small made-up file"));
    let sample = || copy(bundled(study, wanted).first()?, Inputs::Sampled);
    let template = || {
        let is_template = |file: &&str| {
            path::extension(file) == wanted.format
                && mentions(file, "template templates")
                && likeness(path::stem(file), &format!("{} {}", path::stem(wanted.name), wanted.hint)) > 0
        };
        copy(study.skill.files.own().find(is_template)?, Inputs::MadeUp)
    };
    let is_data = formats::holds_data(wanted.format) || wanted.format == "xlsx" && wanted.shape.size() > 0;
    let own = || if is_data { data(study, wanted) } else { shown_text(study, wanted).or_else(template) };
    let usual = || samples::of_type(wanted.format).map(|bytes| Content::made_up(bytes, "a small made-up file"));
    well_known().or_else(sample).or_else(own).or_else(usual)
}

fn names(lead_in: &str, wanted: &Wanted) -> bool {
    !wanted.name.is_empty() && lead_in.contains(path::file_name(wanted.name))
}

fn shown_text(study: &Study, wanted: &Wanted) -> Option<Content> {
    let shown = study.shown().iter().find(|shown| shown.format == wanted.format && names(&shown.lead_in, wanted))?;
    Some(Content::made_up(shown.text.clone().into(), &format!("the sample that {} shows", shown.file)))
}

/// The best sample that the skill shows, with where it is shown.
pub fn shown_data(study: &Study, wanted: &Wanted) -> Option<(Value, Inputs, String)> {
    let as_rows = |data: &Value| match data {
        Value::Object(_) if formats::has_rows(wanted.format) => vec![data.clone()].into(),
        _ => data.clone(),
    };
    let in_documents = study.shown().iter().filter_map(|shown| {
        let data = as_rows(shown.data.as_ref().filter(|data| !schema::is_schema(data))?);
        let about = format!("{} {}", path::stem(wanted.name), wanted.hint);
        let is_named = names(&shown.lead_in, wanted)
            || shown.format == wanted.format
                && likeness(&shown.lead_in, &about) > 0
                && !mentions(&shown.lead_in, "output");
        Some((data, is_named, shown.is_abridged, &shown.file))
    });
    let in_script = study.flow().samples.iter().map(|data| (as_rows(data), false, false, &study.script.path));
    let ranked = in_script.chain(in_documents).filter_map(|(data, is_named, is_abridged, file)| {
        let fit = wanted.fit(&data, is_named).filter(|fit| *fit > 0 || is_named)?;
        Some((std::cmp::Reverse((fit, is_named)), data, is_abridged, file))
    });
    let (fit, mut data, is_abridged, file) = ranked.min_by_key(|(rank, ..)| *rank)?;
    let is_filled = made::fill_in(&mut data, "", &wanted.whole());
    if is_abridged || is_filled {
        made::complete(&mut data, &wanted.whole());
        return Some((data, Inputs::MadeUp, format!("the sample that {file} shows, filled in")));
    }
    // Where the code's keys are not known, nothing shows that the sample is one of this input.
    let inputs = if fit.0.0 > 0 { Inputs::Sampled } else { Inputs::MadeUp };
    Some((data, inputs, format!("the sample that {file} shows")))
}

fn from_schema(study: &Study, wanted: &Wanted) -> Option<(Value, Inputs, String)> {
    let files = study.skill.files.own().filter(|file| mentions(file, "schema schemas") && file.ends_with(".json"));
    let bundled = files.take(MAX_BUNDLED).filter_map(|file| Some((study.skill.read_json(file).ok()?, file)));
    let shown = study.shown().iter().filter_map(|shown| Some((shown.data.clone()?, shown.file.as_str())));
    let ranked = bundled.chain(shown).filter(|(data, _)| schema::is_schema(data)).filter_map(|(schema, file)| {
        let data = made::value("", &schema::shape(&schema), 0);
        let is_named = likeness(path::stem(file), &format!("{} {} input", path::stem(wanted.name), wanted.hint)) > 0;
        Some((wanted.fit(&data, is_named).filter(|fit| *fit > 0 || is_named)?, data, file))
    });
    let (_, data, file) = ranked.max_by_key(|(fit, ..)| *fit)?;
    Some((data, Inputs::MadeUp, format!("made up to fit the schema in {file}")))
}

fn data(study: &Study, wanted: &Wanted) -> Option<Content> {
    let from_code = || {
        let is_known = wanted.shape.size() > 0 || wanted.shape.item.is_some() || wanted.shape.entry.is_some();
        is_known.then(|| {
            (made::value("", &wanted.whole(), 0), Inputs::MadeUp, "made up from the keys that the script reads".into())
        })
    };
    let (data, inputs, origin) = shown_data(study, wanted).or_else(|| from_schema(study, wanted)).or_else(from_code)?;
    Some(Content { bytes: formats::write(wanted.format, &data)?, inputs, origin })
}
