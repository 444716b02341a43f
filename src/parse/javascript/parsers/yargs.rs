//! yargs. Only a strict parser refuses a flag. The options of all commands are allowed anywhere, and commands and
//! positional arguments are not checked.

use super::values::Value;
use super::{Call, Handle, Library, Unknown};
use crate::parse::interface::{Grammar, Interface, Knowledge, Parameter, Style, widened};
use crate::parse::one_of;

/// Methods that return the parser, and make it take nothing more.
const INERT: &str = "usage scriptName example epilog epilogue wrap locale detectLocale showHelpOnFail check group \
    demandCommand recommendCommands strictCommands conflicts implies showHelp hide";
/// Methods whose first argument names options.
const DECLARING: &str =
    "boolean string number array count describe default demandOption nargs requiresArg normalize choices coerce";
const INERT_KEYS: &str = "describe description desc default defaultDescription demandOption demand required require \
    requiresArg hidden group normalize global conflicts implies deprecated boolean string number count";

#[derive(Default)]
pub struct Yargs {
    is_used: bool,
    is_strict: bool,
    /// Whether a command or a conversion may put a choice out of force.
    has_open_values: bool,
    options: Vec<Parameter>,
    answers: Vec<String>,
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.chars().count() == 1 { "-" } else { "--" })
}

impl Yargs {
    fn option(&mut self, name: &str) -> &mut Parameter {
        let name = dashed(name);
        let known = self.options.iter().position(|option| option.names.contains(&name));
        let index = known.unwrap_or(self.options.len());
        self.options.extend(known.is_none().then(|| Parameter { max_values: 1, ..Parameter::flag(vec![name], 0) }));
        &mut self.options[index]
    }

    fn alias(&mut self, name: &str, aliases: &Value) -> Result<(), Unknown> {
        let aliases = aliases.texts()?;
        self.option(name).names.extend(aliases.iter().map(|alias| dashed(alias)));
        Ok(())
    }

    fn describe(&mut self, name: &str, description: Option<&Value>) -> Result<(), Unknown> {
        self.option(name);
        for (key, value) in description.map_or(Ok(&[][..]), Value::record)? {
            match (key.as_str(), value.text().unwrap_or_default()) {
                ("alias", _) => self.alias(name, value)?,
                ("choices", _) => self.option(name).choices = value.texts().unwrap_or_default(),
                ("type", "boolean" | "count") => self.option(name).max_values = 0,
                ("type", "array") | ("array" | "nargs", _) => self.option(name).max_values = usize::MAX,
                ("coerce", _) => self.has_open_values = true,
                _ if key == "type" || one_of(key, INERT_KEYS) => {}
                _ => return Err(Unknown),
            }
        }
        Ok(())
    }

    fn describe_all(&mut self, options: &Value) -> Result<(), Unknown> {
        options.record()?.iter().try_for_each(|(name, description)| self.describe(name, Some(description)))
    }

    /// The positional arguments of `get <url> [out|o]` are options too.
    fn command(&mut self, spellings: &Value, builder: Option<&Value>) -> Result<(), Unknown> {
        self.has_open_values = true;
        for spelling in spellings.texts()? {
            let names = spelling.split_whitespace().skip(1).flat_map(|word| word.split('|'));
            names.for_each(|name| _ = self.option(name.trim_matches(['<', '>', '[', ']', '.'])));
        }
        match builder {
            None | Some(Value::Function) => Ok(()),
            Some(options) => self.describe_all(options),
        }
    }
}

impl Library for Yargs {
    fn member(&mut self, of: Handle, name: &str) -> Result<Option<Handle>, Unknown> {
        match name {
            "argv" => Ok(None),
            "default" if of == Handle::Module => Ok(Some(of)),
            _ => Err(Unknown),
        }
    }

    fn is_builder(&self, method: &str, argument: usize) -> bool {
        method == "command" && argument == 2
    }

    fn call(&mut self, Call { method, arguments, is_in_builder, .. }: Call) -> Result<Option<Handle>, Unknown> {
        self.is_used = true;
        match (method, arguments) {
            ("", [] | [Value::Arguments]) => {}
            ("parse" | "parseSync" | "parseAsync", [] | [Value::Arguments]) | ("terminalWidth", _) => return Ok(None),
            ("strict" | "strictOptions", [] | [Value::Truth(true)]) => self.is_strict |= !is_in_builder,
            ("option" | "options" | "positional", [Value::Text(name), rest @ ..]) => {
                self.describe(name, rest.first())?
            }
            ("option" | "options", [options]) => self.describe_all(options)?,
            ("alias", [Value::Text(name), aliases]) => self.alias(name, aliases)?,
            ("alias", [all]) => all.record()?.iter().try_for_each(|(name, aliases)| self.alias(name, aliases))?,
            ("command", [spellings, rest @ ..]) => self.command(spellings, rest.get(1))?,
            ("help", [] | [Value::Truth(_)]) | ("version", [] | [_]) => {}
            ("help" | "version", [name, ..]) => self.answers.push(dashed(name.text()?)),
            (_, [names, ..]) if one_of(method, DECLARING) => {
                self.has_open_values |= one_of(method, "choices coerce");
                names.texts()?.iter().for_each(|name| _ = self.option(name));
            }
            _ if one_of(method, INERT) => {}
            _ => return Err(Unknown),
        }
        Ok(Some(Handle::Parser(0)))
    }

    fn finish(&mut self) -> Option<Interface> {
        let mut answers = std::mem::take(&mut self.answers);
        answers.extend(["--help", "--version", "help", "--get-yargs-completions"].map(Into::into));
        let answering = self.options.iter().filter(|option| option.names.iter().any(|name| answers.contains(name)));
        answers.extend(answering.flat_map(|option| option.names.clone()).collect::<Vec<_>>());
        let mut parameters = widened(std::mem::take(&mut self.options));
        parameters.iter_mut().filter(|_| self.has_open_values).for_each(|option| option.choices.clear());
        parameters.push(Parameter { names: vec!["arguments".into()], max_values: usize::MAX, ..Parameter::default() });
        self.is_used.then(|| Interface {
            knowledge: if self.is_strict { Knowledge::Complete } else { Knowledge::Partial },
            style: Style::Strict,
            grammar: Grammar { has_loose_names: true, ..Grammar::default() },
            parameters,
            answers,
            ..Interface::default()
        })
    }
}
