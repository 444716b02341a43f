//! commander, from release 7 on. Where releases differ, what any of them takes is taken.

use super::values::Value;
use super::{Call, Handle, Library, Unknown};
use crate::parse::interface::{Grammar, Interface, Knowledge, Parameter, Style, widened};
use crate::parse::one_of;

/// Methods that return the command, and change nothing of what it takes.
const INERT: &str = "name description summary usage addHelpText configureHelp configureOutput showHelpAfterError \
    showSuggestionAfterError hook exitOverride storeOptionsAsProperties helpGroup optionsGroup commandsGroup";
const QUERIES: &str = "opts optsWithGlobals getOptionValue getOptionValueSource help outputHelp helpInformation error";

#[derive(Default)]
pub struct Commander {
    commands: Vec<Command>,
    /// The `program` that the module exports.
    global: Option<usize>,
    options: Vec<Parameter>,
    parsed: Vec<usize>,
}

#[derive(Default)]
struct Command {
    interface: Interface,
    children: Vec<usize>,
    has_parent: bool,
    has_action: bool,
    refuses_surplus: bool,
}

/// `-o, --output <file>`.
fn option(spelling: &str) -> Parameter {
    let names = spelling.split([' ', ',', '|']).filter(|name| name.starts_with('-')).map(Into::into).collect();
    let max_values = if spelling.contains("...") { usize::MAX } else { usize::from(spelling.contains(['<', '['])) };
    Parameter { max_values, ..Parameter::flag(names, usize::from(spelling.contains('<'))) }
}

/// `<file>`, `[file]` or `<files...>`.
fn argument(spelling: &str) -> Parameter {
    let (name, required) = (spelling.trim_matches(['<', '>', '[', ']', '.', '-']), !spelling.starts_with('['));
    let max_values = if spelling.contains("...") { usize::MAX } else { 1 };
    Parameter {
        names: vec![name.into()],
        min_values: usize::from(required),
        max_values,
        required,
        ..Parameter::default()
    }
}

impl Commander {
    fn new_command(&mut self, name: Option<&Value>) -> usize {
        let names = name.and_then(|name| name.texts().ok()).unwrap_or_default();
        self.commands.push(Command { interface: Interface { names, ..Interface::default() }, ..Command::default() });
        self.commands.len() - 1
    }

    fn global(&mut self) -> usize {
        let global = self.global.unwrap_or_else(|| self.new_command(None));
        *self.global.insert(global)
    }

    fn adopt(&mut self, parent: usize, child: usize) -> Result<(), Unknown> {
        let is_named = self.commands[child].interface.names.first().is_some_and(|name| name != "*");
        if !is_named || parent == child || std::mem::replace(&mut self.commands[child].has_parent, true) {
            return Err(Unknown);
        }
        self.commands[parent].children.push(child);
        Ok(())
    }

    fn on_option(&mut self, index: usize, method: &str, arguments: &[Value]) -> Result<(), Unknown> {
        let option = &mut self.options[index];
        match (method, arguments) {
            ("choices", [choices]) => option.choices = choices.texts().unwrap_or_default(),
            ("argParser", _) => option.choices.clear(),
            // A default or a variable may satisfy a mandatory option, so none is counted as required.
            _ if one_of(method, "default env preset hideHelp conflicts implies makeOptionMandatory helpGroup") => {}
            _ => return Err(Unknown),
        }
        Ok(())
    }

    fn on_command(&mut self, index: usize, method: &str, arguments: &[Value]) -> Result<Option<usize>, Unknown> {
        let command = &mut self.commands[index];
        let Interface { names, parameters, answers, .. } = &mut command.interface;
        match (method, arguments) {
            ("option" | "requiredOption", [spelling, rest @ ..]) => {
                let has_default = !matches!(rest, [] | [_] | [_, Value::Function]);
                let help = rest.first().and_then(|help| help.text().ok()).unwrap_or_default().into();
                parameters.push(Parameter {
                    required: method != "option" && !has_default,
                    help,
                    ..option(spelling.text()?)
                });
            }
            ("addOption", [Value::Object(Handle::Option(option))]) => parameters.push(self.options[*option].clone()),
            ("argument" | "arguments", [spelling, ..]) => {
                parameters.extend(spelling.text()?.split_whitespace().map(argument))
            }
            ("version", [_, rest @ ..]) => {
                let flag = option(rest.first().map_or(Ok("-V, --version"), Value::text)?);
                answers.extend(flag.names.clone());
                parameters.push(flag);
            }
            ("helpOption" | "helpCommand" | "addHelpCommand", [] | [Value::Truth(_)]) => {}
            ("helpOption", [spelling, ..]) => answers.extend(option(spelling.text()?).names),
            ("name" | "alias" | "aliases", [given]) => names.extend(given.texts()?),
            ("action", _) => command.has_action = true,
            ("allowUnknownOption", [Value::Truth(false)]) => {}
            ("allowExcessArguments", _) => command.refuses_surplus = matches!(arguments, [Value::Truth(false)]),
            ("on", [Value::Text(event), _]) if event == "--help" => {}
            ("parse" | "parseAsync", [] | [Value::Arguments, ..]) => {
                self.parsed.push(index);
                return Ok(None);
            }
            ("command", [Value::Text(spelling)]) => {
                let mut words = spelling.split_whitespace();
                let child = self.new_command(words.next().map(|name| Value::Text(name.into())).as_ref());
                self.commands[child].interface.parameters.extend(words.map(argument));
                return self.adopt(index, child).map(|()| Some(child));
            }
            ("addCommand", [Value::Object(Handle::Parser(child))]) => self.adopt(index, *child)?,
            _ if one_of(method, QUERIES) => return Ok(None),
            _ if one_of(method, INERT) => {}
            _ => return Err(Unknown),
        }
        Ok(Some(index))
    }

    fn interface(&mut self, index: usize) -> Interface {
        let Command { mut interface, children, has_action, refuses_surplus, .. } =
            std::mem::take(&mut self.commands[index]);
        if !children.is_empty() {
            // Its own arguments count only where no subcommand is named.
            interface.parameters.retain(Parameter::is_flag);
            interface.answers.push("help".into());
        }
        // `--no-x` gives `--x` a value.
        let negated: Vec<_> = interface
            .flags()
            .filter_map(|flag| flag.name().strip_prefix("--no-"))
            .map(|name| format!("--{name}"))
            .collect();
        interface
            .parameters
            .iter_mut()
            .for_each(|flag| flag.required &= !negated.iter().any(|name| name == flag.name()));
        Interface {
            knowledge: Knowledge::Complete,
            style: Style::Strict,
            grammar: Grammar {
                takes_any_value: true,
                shares_flags: true,
                runs_without_subcommand: has_action,
                // Only from release 13 on does it refuse them unasked.
                ignores_surplus: !refuses_surplus,
                ..Grammar::default()
            },
            parameters: widened(interface.parameters),
            subcommands: children.into_iter().map(|child| self.interface(child)).collect(),
            ..interface
        }
    }
}

impl Library for Commander {
    fn member(&mut self, of: Handle, name: &str) -> Result<Option<Handle>, Unknown> {
        Ok(match (of, name) {
            (Handle::Module, "program") => Some(Handle::Parser(self.global())),
            (Handle::Module, "Command" | "createCommand") => Some(Handle::Maker),
            (Handle::Module, "Option" | "createOption") => Some(Handle::OptionMaker),
            _ if one_of(name, "commands options parent prototype") || name.starts_with('_') => return Err(Unknown),
            _ => None,
        })
    }

    fn call(&mut self, Call { on, method, arguments, .. }: Call) -> Result<Option<Handle>, Unknown> {
        match (on, method) {
            (Handle::Maker, "") | (Handle::Module, "Command" | "createCommand") => {
                Ok(Some(Handle::Parser(self.new_command(arguments.first()))))
            }
            (Handle::OptionMaker, "") | (Handle::Module, "Option") => {
                self.options.push(option(arguments.first().ok_or(Unknown)?.text()?));
                Ok(Some(Handle::Option(self.options.len() - 1)))
            }
            (Handle::Option(index), _) => self.on_option(index, method, arguments).map(|()| Some(on)),
            (Handle::Module, "InvalidArgumentError") => Ok(None),
            (Handle::Module, _) => {
                let global = self.global();
                Ok(self.on_command(global, method, arguments)?.map(Handle::Parser))
            }
            (Handle::Parser(index), _) => Ok(self.on_command(index, method, arguments)?.map(Handle::Parser)),
            _ => Err(Unknown),
        }
    }

    fn finish(&mut self) -> Option<Interface> {
        let root = self.commands.iter().position(|command| !command.has_parent)?;
        let root = self.parsed.first().copied().unwrap_or(root);
        let is_known = self.parsed == [root] && !self.commands[root].has_parent;
        let knowledge = if is_known { Knowledge::Complete } else { Knowledge::Partial };
        Some(Interface { knowledge, names: Vec::new(), ..self.interface(root) })
    }
}
