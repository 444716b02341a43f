//! Each model of a parsing library against the library itself, on generated parsers and command lines.

use serde_json::json;

use super::generated::{self, Framework};
use crate::harness::{Library, items, text};

/// Both drivers run each script of `samples.json` in their own process, and print 1 for each that takes its arguments.
const PYTHON_DRIVER: &str = r#"import contextlib, io, json, sys

def accepts(source: str, arguments: list[str]) -> bool:
    sys.argv = ["a.py", *arguments]
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
        try:
            exec(source, {"__name__": "__main__"})
        except SystemExit as ending:
            # click 8.1 meets some misplaced flags with its help and the code 0, and runs no command.
            is_unasked_help = printed.getvalue().startswith("Usage:") and "--usage" not in arguments
            return not ending.code and not is_unasked_help
    return True

with open("samples.json") as samples:
    print("".join(str(int(accepts(*sample))) for sample in json.load(samples)))
"#;
const NODE_DRIVER: &str = r#"const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write = () => true;
const codes = [];
process.exit = (code) => { codes.push(code); throw new Error("exit"); };
const accepts = ([source, words]) => {
  process.argv = ["node", "a.js", ...words];
  codes.length = 0;
  try { new Function("require", source)(require); } catch { return codes[0] === 0; }
  return true;
};
write(require("./samples.json").map((sample) => Number(accepts(sample))).join("") + "\n");
"#;

/// `manifest` installs the release to compare with. At least `floor` percent of what it refuses must be caught.
fn compare(framework: &Framework, manifest: &str, floor: usize) {
    let samples = generated::samples(framework);
    let (program, ending, driver, manifest_file) = match framework.is_python {
        true => ("python", "py", PYTHON_DRIVER, "requirements.txt"),
        false => ("node", "js", NODE_DRIVER, "package.json"),
    };
    let (listed, driver_file) = (json!(samples).to_string(), format!("driver.{ending}"));
    let files = [("samples.json", &*listed), (&driver_file, driver), (manifest_file, manifest)];
    let real = Library::with_case(&format!("{program} {driver_file}"), "timeout = 120", &files).scan(&[]);
    let answers = real.log(&real.case("it")["runs"][0]["stdout"]);
    assert_eq!(answers.trim().len(), samples.len(), "{}\n{}", real.case("it"), real.printed());

    let name = |index: usize| format!("scripts/s{index}.{ending}");
    let lines =
        samples.iter().enumerate().map(|(at, (_, words))| format!("{program} {} {}\n", name(at), words.join(" ")));
    let library = Library::demo(&format!("```bash\n{}```", lines.collect::<String>()), &[]);
    samples.iter().enumerate().for_each(|(at, (source, _))| _ = library.write(&format!("demo/{}", name(at)), source));
    let read = library.lint();
    let drifts: Vec<_> = items(&read.demo()["findings"]).iter().filter(|found| found["rule"] == "flag-drift").collect();

    let (mut refused, mut caught, mut false_alarms) = (0, 0, Vec::new());
    for (at, ((source, words), answer)) in samples.iter().zip(answers.chars()).enumerate() {
        let drift = drifts.iter().find(|found| found["script"] == name(at));
        refused += usize::from(answer == '0');
        caught += usize::from(answer == '0' && drift.is_some());
        let alarm = drift.filter(|_| answer == '1');
        false_alarms
            .extend(alarm.map(|found| format!("{source}\n$ {}\n{}\n", words.join(" "), text(&found["message"]))));
    }
    println!("{} {manifest}: {} accepted, {refused} refused, {caught} caught", framework.name, samples.len() - refused);
    assert!(
        false_alarms.is_empty(),
        "{} false alarms:\n{}",
        false_alarms.len(),
        false_alarms[..false_alarms.len().min(4)].join("\n")
    );
    assert!(samples.len() - refused > samples.len() / 8, "too few lines are accepted to show anything");
    assert!(caught * 100 >= refused * floor, "{caught} of {refused} refusals were caught");
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn argparse_takes_nothing_that_is_reported() {
        compare(&generated::ARGPARSE, "", 50);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn click_takes_nothing_that_is_reported() {
        ["click==8.1.8", "click==8.3.0"].iter().for_each(|release| compare(&generated::CLICK, release, 70));
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn typer_takes_nothing_that_is_reported() {
        compare(&generated::TYPER, "typer-slim==0.20.0", 70);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn commander_takes_nothing_that_is_reported() {
        for release in ["9.5.0", "14.0.0"] {
            compare(&generated::COMMANDER, &json!({"dependencies": {"commander": release}}).to_string(), 50);
        }
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn yargs_takes_nothing_that_is_reported() {
        compare(&generated::YARGS, r#"{"dependencies": {"yargs": "17.7.2"}}"#, 40);
    }

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn parse_args_takes_nothing_that_is_reported() {
        compare(&generated::PARSE_ARGS, "{}", 70);
    }
}
