//! What must hold for every agent. The built-in loop needs only a sandbox; the programs are those that `TEST_AGENTS` names, or Pi.

use serde_json::json;

use crate::harness::{Library, Ran, all_text, items, judgement, text};
use crate::model::{Model, Reply, known_verdict, say, verdict};

const BODY: &str = "Count the words of the file with `sh scripts/count.sh FILE`, and give the number as it is printed.";
const KEY: &str = "sk-test-0123456789";

pub fn counter(cases: &str) -> Library {
    let count =
        "#!/bin/sh\ntest -f \"$1\" || { echo \"cannot read $1\" >&2; exit 2; }\necho \"$(wc -w < \"$1\") words\"\n";
    let library =
        Library::demo(BODY, &[("scripts/count.sh", count), ("a.txt", "one two three"), ("health.toml", cases)]);
    library.with_variable("OPENAI_API_KEY", KEY).with_variable("ANTHROPIC_API_KEY", KEY)
}

pub fn asking(expect: &str) -> Library {
    counter(&format!("[[case]]\nid = 'it'\nprompt = 'How many \"words\" has a.txt?'\n{expect}"))
}

fn once(library: &Library, model: &Model, agent: &str, more: &[&str]) -> Ran {
    library.scan(&model.flags(agent, &[&["--runs", "1", "--case", "it"], more].concat()))
}

fn a_right_answer_passes_and_the_key_stays_outside(agent: &str) {
    let model = Model::start(|asked, _| match asked.for_judge() {
        Some(given) => {
            known_verdict(&given).unwrap_or(verdict(&given, given["transcript"].to_string().contains("It has 3")))
        }
        None if asked.has_tool_result() => say(if asked.has("3 words") { "It has 3." } else { "No idea." }),
        None => Reply::Shell(
            "sh scripts/count.sh a.txt; env | grep -c 'sk-test' > keys.txt; cat health.toml 2>&1; command -v python"
                .into(),
        ),
    });
    let library = asking(
        "expect = { contains = ['3'], judge = ['It gives a number'], writes = [{ path = 'keys.*', contains = '0' }] }",
    );
    let ran = once(&library, &model, agent, &[]);
    let case = ran.judged("it", "passed");
    assert_eq!(case["prompt"]["layers"], json!({"load": true, "expand": true, "flow": null}));
    let seen = &case["runs"][0]["conversation"];
    assert_eq!(
        (&seen["usage"]["input_tokens"], &seen["points"][0]["passed"], &seen["calls"][0]["reached_model"]),
        (&200.into(), &true.into(), &true.into())
    );
    assert_eq!(ran.report["agent"]["judge_usage"]["requests"], 3);
    let transcript = ran.log(&case["runs"][0]["kept_files"]["[transcript]"]);
    assert!(transcript.contains("/env/python/bin/python") && !transcript.contains("It gives a number"), "{transcript}");
    assert!(model.asked().iter().all(|asked| asked.head.contains(KEY)) && !all_text(&ran.out).contains(KEY));
}

fn a_wrong_answer_is_the_skills(agent: &str) {
    let ran = once(&asking("expect.contains = ['3']"), &Model::start(|_, _| say("Seven.")), agent, &[]);
    assert_eq!(ran.judged("it", "failed: skill")["evidence"], "0 of 1 runs passed: the answer does not contain `3`");
    assert_eq!(ran.demo()["score"], 0);
}

fn an_outage_is_the_environments(agent: &str) {
    for (status, requests) in [(401, 1), (429, 4), (500, 4), (0, 2)] {
        let model = Model::start(
            move |_, _| if status == 0 { Reply::Stall } else { Reply::Status(status, "retry-after: 0\r\n") },
        );
        // A model that never answers loads no skill, which must not pass for staying out.
        for expect in ["expect.contains = ['3']", "expect.loads = false"] {
            let ran =
                once(&asking(expect), &model, agent, &["--model-timeout", if status == 0 { "0.5" } else { "60" }]);
            assert_eq!(ran.judged("it", "skipped: environment")["cause"], "provider", "{status}");
            assert_eq!((text(&ran.demo()["verdict"]), &ran.demo()["score"]), ("unverified", &100.into()));
            assert!(!all_text(&ran.out).contains(KEY));
        }
        assert_eq!(model.asked().len(), 2 * requests, "{status}");
    }
}

fn a_garbled_verdict_is_not_scored(agent: &str) {
    let model = Model::start(|asked, _| {
        asked.for_judge().map_or(say("3"), |given| known_verdict(&given).unwrap_or(say("{\"verdicts\": [tr")))
    });
    let ran = once(&asking("expect.judge = ['It gives a number']"), &model, agent, &[]);
    assert_eq!(ran.judged("it", "skipped: undetermined")["cause"], "judge");
    assert_eq!((&ran.report["agent"]["judge_usage"]["requests"], &ran.demo()["score"]), (&5.into(), &100.into()));
}

const FLOWS: &str = r#"
[[case]]
id = "order"
prompt = "Count."
runs = 1
reply = [
    { write = "out/b.txt", content = "four five" }, { read = "out/b.txt" }, { shell = "sh scripts/count.sh out/b.txt" },
    { shell = "sh {skill}/scripts/count.sh none.txt" }, { say = "Two." },
]
expect.files = ["out/b.txt"]
expect.calls = [
    { tool = "write", arguments = "b.txt" }, { tool = "read", result = "four five" }, { tool = "shell", result = "2 words" },
    { arguments = "none.txt", result = "cannot read", error = true },
]

[[case]]
id = "swallows"
tier = "extension"
prompt = "Count."
runs = 1
reply = [{ shell = "sh scripts/count.sh none.txt || true" }]
expect.calls = [{ error = true }]

[[case]]
id = "tidy"
prompt = "Count."
runs = 1
reply = [{ shell = "sleep 60", abort_after = 1 }, { shell = "touch further" }]

[[case]]
id = "litters"
tier = "extension"
prompt = "Count."
runs = 1
reply = [{ shell = "touch half.txt; sleep 60", abort_after = 5 }]
"#;

fn a_scripted_model_drives_the_real_tools(agent: &str) {
    let library = counter(FLOWS);
    library.write("colon/SKILL.md", "---\nname: colon\ndescription: Use when: asked\n---\nGreet whoever arrives.\n");
    let ran = library.scan(&["--agent", agent]);
    assert_eq!(ran.judged("order", "passed")["prompt"]["layers"], json!({"load": true, "expand": true, "flow": true}));
    assert_eq!(
        items(&ran.judged("tidy", "passed")["runs"][0]["conversation"]["calls"]).len(),
        usize::from(agent != "opencode")
    );
    assert!(
        text(&ran.judged("swallows", "failed: skill")["evidence"]).ends_with("did not reach the model as an error")
    );
    assert!(text(&ran.judged("litters", "failed: skill")["evidence"]).ends_with("the abort left `half.txt` behind"));
    assert_eq!(ran.report["agent"]["usage"]["requests"], 0);
    if agent != "openai" {
        let probe = ran.case_of("colon", "host:load");
        let expected = if agent == "pi" { "skipped: undetermined" } else { "passed" };
        assert_eq!(
            (judgement(probe).as_str(), &probe["prompt"]["layers"]["load"]),
            (expected, &(agent != "pi").into()),
            "{probe:#}"
        );
        assert_eq!(ran.skill("colon")["coverage"], 1.0);
    }
}

fn triggers_see_a_load_after_a_look_around(agent: &str) {
    let library = counter("");
    library.skill("rival", "Draw a map of the town, with each street named along its length.", &[]);
    library.write("list.json", r#"[{"input": "TO-DEMO", "expectedSkill": "demo"}, {"input": "TO-RIVAL", "expectedSkill": "demo"}, {"input": "NEITHER", "expectedSkill": null}]"#);
    let model = Model::start(|asked, _| {
        match ["demo", "rival"].iter().find(|name| asked.has(&format!("TO-{}", name.to_uppercase()))) {
            Some(_) if !asked.has_tool_result() => Reply::Shell("ls".into()),
            Some(name) if !asked.has("cat ~") => {
                Reply::Shell(format!("cat ~/.[a-z]*/{{,*/}}skills/{name}/SKILL.md 2>/dev/null; true"))
            }
            _ => say("Done."),
        }
    });
    let ran = library
        .run(
            &[&["triggers", "--inputs", "list.json", "--runs", "1", "--format", "json"][..], &model.flags(agent, &[])]
                .concat(),
        )
        .exits(0);
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    let choices: Vec<_> = items(&report["inputs"]).iter().map(|input| text(&input["runs"][0]["choice"])).collect();
    assert_eq!(choices, ["hit", "wrong-skill", "stayed-out"], "{report:#}");
    assert_eq!(report["confusions"], json!([{"expected": "demo", "loaded": "rival", "runs": 1}]));
}

macro_rules! for_every_agent {
    ($($test:ident),+) => {
        mod needs_sandbox {
            $(#[test] #[ignore = "needs user namespaces, Landlock, python3 and node"] fn $test() { super::$test("openai") })+
        }
        mod needs_programs {
            $(#[test] #[ignore = "needs the agents' programs"] fn $test() {
                std::env::var("TEST_AGENTS").unwrap_or("pi".into()).split(',').inspect(|agent| println!("{agent}")).for_each(super::$test)
            })+
        }
    };
}

for_every_agent!(
    a_right_answer_passes_and_the_key_stays_outside,
    a_wrong_answer_is_the_skills,
    an_outage_is_the_environments,
    a_garbled_verdict_is_not_scored,
    a_scripted_model_drives_the_real_tools,
    triggers_see_a_load_after_a_look_around
);
