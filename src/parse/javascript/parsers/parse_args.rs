//! `parseArgs` of Node's `util` module.

use super::values::Value;
use super::{Call, Handle, Library, Unknown};
use crate::parse::interface::{Interface, Knowledge, Parameter, Style};

#[derive(Default)]
pub struct ParseArgs {
    calls: usize,
    parameters: Vec<Parameter>,
}

fn option(name: &str, description: &Value) -> Result<Parameter, Unknown> {
    let mut option = Parameter::flag(vec![format!("--{name}")], 0);
    option.names.extend((name.chars().count() == 1).then(|| format!("-{name}")));
    for (key, value) in description.record()? {
        match key.as_str() {
            "type" if value.text()? == "string" => (option.min_values, option.max_values) = (1, 1),
            "short" => option.names.push(format!("-{}", value.text()?)),
            // It reads no other key, so scripts keep their help there.
            _ => {}
        }
    }
    Ok(option)
}

impl ParseArgs {
    fn configure(&mut self, settings: &[(String, Value)]) -> Result<(), Unknown> {
        let setting = |name: &str| settings.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        let is_on = |name: &str| !matches!(setting(name), None | Some(Value::Truth(false)));
        for (name, description) in setting("options").map_or(Ok(&[][..]), Value::record)? {
            let option = option(name, description)?;
            let negated = Parameter::flag(vec![format!("--no-{name}")], 0);
            self.parameters.extend((option.max_values == 0 && is_on("allowNegative")).then_some(negated));
            self.parameters.push(option);
        }
        let rest = Parameter { names: vec!["arguments".into()], max_values: usize::MAX, ..Parameter::default() };
        self.parameters.extend(is_on("allowPositionals").then_some(rest));
        settings.iter().try_for_each(|(key, value)| match (key.as_str(), value) {
            ("options" | "allowPositionals" | "allowNegative" | "tokens", _)
            | ("strict", Value::Truth(true))
            | ("args", Value::Arguments) => Ok(()),
            _ => Err(Unknown),
        })
    }
}

impl Library for ParseArgs {
    fn member(&mut self, of: Handle, name: &str) -> Result<Option<Handle>, Unknown> {
        Ok((of == Handle::Module && name == "parseArgs").then_some(Handle::Maker))
    }

    fn call(&mut self, Call { on, method, arguments, .. }: Call) -> Result<Option<Handle>, Unknown> {
        if matches!((on, method), (Handle::Maker, "") | (Handle::Module, "parseArgs")) {
            self.calls += 1;
            self.configure(arguments.first().ok_or(Unknown)?.record()?)?;
        }
        Ok(None)
    }

    fn finish(&mut self) -> Option<Interface> {
        (self.calls > 0).then(|| Interface {
            knowledge: if self.calls == 1 { Knowledge::Complete } else { Knowledge::Partial },
            style: Style::Strict,
            parameters: std::mem::take(&mut self.parameters),
            ..Interface::default()
        })
    }
}
