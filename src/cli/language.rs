//! `--lang`, which must be known before the rest of the command line, since it also decides the language of the help.

#[cfg(test)]
mod completeness;

use clap::Command;
use clap::builder::StyledStr;

use crate::language::{self, Language, laid_out, word};

pub fn choose() {
    let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let words = words.split(|word| word == "--").next().unwrap_or_default();
    let is_asked = |language: &Language| {
        words.contains(&format!("--lang={language}"))
            || words.windows(2).any(|pair| pair == ["--lang", language.as_str()])
    };
    language::choose(Language::ALL.iter().copied().find(is_asked));
}

pub fn translate(command: Command) -> Command {
    if language::catalogue().is_none() {
        return command;
    }
    let new = |text: Option<&StyledStr>| text.map(|text| StyledStr::from(laid_out(&text.to_string()).into_owned()));
    let reset = |text: Option<StyledStr>| clap::builder::Resettable::from(text);
    let [about, long_about, after_help] =
        [command.get_about(), command.get_long_about(), command.get_after_help()].map(new);
    let command = command.about(reset(about)).long_about(reset(long_about)).after_help(reset(after_help));
    command.subcommand_help_heading(word("Commands")).mut_subcommands(translate).mut_args(|argument| {
        let [help, long_help] = [argument.get_help(), argument.get_long_help()].map(new);
        let usual = if argument.is_positional() { "Arguments" } else { "Options" };
        let heading = language::catalogue().and_then(|it| it.phrase(argument.get_help_heading().unwrap_or(usual)));
        argument.help(reset(help)).long_help(reset(long_help)).help_heading(heading.unwrap_or(usual))
    })
}
