//! Eval files, rates, the judge, budgets, lift and triggers, through the built-in loop.

use serde_json::{Value, json};

use crate::agents::{asking, counter};
use crate::harness::{Library, items, judgement, text};
use crate::model::{Model, Reply, known_verdict, say, verdict};

const EVALS: &str = r#"[
    {"id": "count", "question": "Count b.txt", "files": ["files/b.txt"], "expected_skill": "demo", "ground_truth": "Two words"},
    {"id": "typed", "question": "Typed", "assertions": [{"type": "contains_pattern", "pattern": "\\d words"}, {"type": "vibes"}]},
    {"id": "river", "question": "Name a river", "expected_skill": null},
    {"id": "label", "question": "How long is it?", "should_trigger": true}
]"#;

fn with_evals(health: &str) -> Library {
    let library = counter(health);
    library.write("demo/evals/evals.json", EVALS).write("demo/evals/files/b.txt", "one two");
    library
}

fn fair_judge(agent: impl Fn(&crate::model::Asked, usize) -> Reply + Send + Sync + 'static) -> Model {
    Model::start(move |asked, before| match asked.for_judge() {
        Some(given) => {
            known_verdict(&given).unwrap_or(verdict(&given, given["transcript"].to_string().contains("2 words")))
        }
        None => agent(asked, before),
    })
}

#[test]
fn eval_files_are_checked_and_found_beside_a_plugin() {
    let library = Library::demo(
        "Count.",
        &[(
            "evals/evals.json",
            "{\"evals\": [\n{\"id\": 2, \"prompt\": \"a\", \"files\": [\"gone.csv\"], \"expected_skill\": \"nobody\"}]}",
        )],
    );
    library
        .skill("kit/skills/tool", "Build.", &[("evals/broken.json", "{\"query\": ")])
        .write("kit/evals.json", r#"[{"prompt": "b", "expected_output": "c"}]"#);
    library.write("kit/.claude-plugin/plugin.json", "{}").write(
        "work/evals.json",
        r#"{"evals": [{"id": "w", "prompt": "d", "skill": "kit/skills/tool", "assertions": ["e"]}]}"#,
    );
    let ran = library.lint();
    assert_eq!(ran.findings(), ["warning bad-eval-file gone.csv", "warning bad-eval-file nobody"]);
    assert!(items(&ran.demo()["findings"]).iter().any(|finding| finding["severity"] == "note"
        && finding["line"] == 2
        && text(&finding["message"]).contains("count up")));
    let files: Vec<_> = items(&ran.skill("kit/skills/tool")["cases"]).iter().map(|case| text(&case["file"])).collect();
    assert_eq!(files, ["../../evals.json", "../../../work/evals.json"]);
    assert_eq!(ran.skill("kit/skills/tool")["findings"][0]["file"], "evals/broken.json");
    assert_eq!(library.scan(&["--static", "kit/skills/tool"]).case_of(".", "eval:1")["command"], "b");
}

#[test]
fn keys_that_do_not_go_together_are_refused_with_a_remedy() {
    for (case, said) in [
        ("run = 'a'\nprompt = 'b'", "both `run` and `prompt`"),
        ("run = 'a'\nexpect.judge = ['b']", "needs a `prompt`"),
        ("prompt = 'b'\nreply = [{ say = 'c' }, { shell = 'd' }]", "number 1"),
        ("prompt = 'b'\nthreshold = 60", "out of range"),
        ("prompt = 'b'\nexpect.matches = ['(']", "not a valid regular expression"),
    ] {
        Library::demo("Count.", &[("health.toml", &format!("[[case]]\nid = 'it'\n{case}"))])
            .lint()
            .says(&["bad-health-file", said]);
    }
}

#[test]
fn a_blind_model_sees_the_skill_and_not_the_check() {
    let library = counter("[[case]]\nid = 'it'\nrun = 'sh scripts/count.sh a.txt'\nexpect.contains = ['SECRET-CHECK']");
    for (good, code, said) in [("SECRET-CHECK", 0, "ok"), ("3 words", 1, "too strict")] {
        let model = Model::start(move |_, _| say(&json!({"good": good, "bad": "many"}).to_string()));
        library
            .run(&["profile", "test", "--blind", "--model", "m", "--endpoint", &model.url])
            .exits(code)
            .says(&["demo:it", said]);
        assert!(model.asked()[0].has("Count the words") && !model.asked()[0].has("SECRET-CHECK"));
    }
}

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn without_a_model_evals_are_listed_and_nothing_is_sent() {
        let (library, model) = (with_evals(""), Model::start(|_, _| say("")));
        for flags in [vec![], vec!["--agent", "openai"], model.flags("openai", &["--static"])] {
            let ran = library.scan(&flags);
            let cases = ran.cases_from("eval");
            assert!(
                cases.len() == 4
                    && cases.iter().all(|case| judgement(case) == "skipped" && case["tier"] == "extension")
            );
            assert!(
                text(&ran.case("eval:count")["evidence"]).contains("--agent and --model") && ran.findings().is_empty()
            );
        }
        assert!(model.asked().is_empty());
        library.try_scan(&["--model", "m"]).refuses(2, &["--agent"]);
        library.try_scan(&["--agent", "pi", "--agent-command", "no-such-program"]).refuses(2, &["--agent-command"]);
        library
            .try_scan(&["--agent", "openai", "--model", "m", "--endpoint", "localhost:1"])
            .refuses(2, &["not a web address"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn evals_run_with_their_inputs_and_without_their_answers() {
        let model = fair_judge(|asked, _| match asked.has_tool_result() {
            _ if asked.has("river") => say("The Nile."),
            true => say(if asked.has("2 words") && !asked.has("ground_truth") { "2 words" } else { "lost" }),
            false => Reply::Shell("sh scripts/count.sh b.txt; cat evals/evals.json".into()),
        });
        let library = with_evals("evals.core = ['typed']");
        let ran = library.scan(&model.flags("openai", &[])).says(&[
            "Agent: openai with m: 1500 input tokens",
            "load 1 of 1, expand 1 of 1",
            "Partly checked: 1 case",
        ]);
        assert_eq!(
            ran.judged("eval:count", "passed")["prompt"]["rate"],
            json!({"count": 3, "of": 3, "rate": 1.0, "low": 0.438, "high": 1.0})
        );
        let typed = ran.judged("eval:typed", "passed");
        assert_eq!((text(&typed["tier"]), text(&typed["notes"][0])), ("core", "skipped: vibes"));
        assert_eq!(ran.judged("eval:river", "passed")["prompt"]["mode"], "offered");
        ran.judged("eval:label", "skipped");
        let to_judge: Vec<_> = model.asked().into_iter().filter(|asked| asked.for_judge().is_some()).collect();
        assert!(
            to_judge.len() == 5
                && to_judge
                    .iter()
                    .all(|asked| items(&asked.body["messages"]).len() == 2 && asked.body["tools"].is_null())
        );
        let report = ["--report", ran.out.to_str().unwrap()];
        library.run(&[&["show", "demo", "eval:count"][..], &report].concat()).says(&[
            "[shell] sh scripts/count.sh b.txt",
            "met: The outcome",
            "3/3 100%",
        ]);
        library.run(&[&["repro", "demo", "eval:count"][..], &report].concat()).refuses(2, &["--agent"]);
        library
            .run(&[&["repro", "demo", "eval:count"][..], &report, &model.flags("openai", &[])].concat())
            .exits(0)
            .says(&["2 words"]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_case_passes_by_its_threshold() {
        let model = Model::start(|_, before| say(if before % 3 == 0 { "7" } else { "3" }));
        assert_eq!(
            asking("expect.contains = ['3']").scan(&model.flags("openai", &[])).judged("it", "passed")["prompt"]["rate"]
                ["count"],
            2
        );
        let ran = asking("threshold = 1\nexpect.contains = ['3']").scan(&model.flags("openai", &[]));
        ran.judged("it", "flaky: skill");
        assert_eq!(ran.demo()["verdict"], "degraded");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_judge_that_passes_everything_scores_nothing() {
        let model = Model::start(|asked, _| asked.for_judge().map_or(say("3"), |given| verdict(&given, true)));
        let ran = asking("expect.judge = ['It is right']").scan(&model.flags("openai", &[]));
        assert!(
            text(&ran.judged("it", "skipped: environment")["evidence"])
                .contains("misjudged a test answer that is known to be bad")
        );
        assert_eq!((model.asked().len(), &ran.report["agent"]["judge_fit"]), (2, &false.into()));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn one_unreadable_verdict_leaves_the_other_runs_their_score() {
        let model = fair_judge(|_, before| say(if before == 2 { "GARBLE" } else { "2 words" }));
        let judge = Model::start(|asked, _| {
            let given = asked.for_judge().unwrap();
            known_verdict(&given)
                .unwrap_or_else(|| if asked.has("GARBLE") { say("Hmm.") } else { verdict(&given, true) })
        });
        let ran =
            asking("expect.judge = ['It is right']").scan(&model.flags("openai", &["--judge-endpoint", &judge.url]));
        assert!(text(&ran.judged("it", "passed")["notes"][0]).starts_with("2 of 3 runs were scored"));
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_wrong_answer_for_want_of_the_machine_is_not_the_skills() {
        for (line, expected) in [
            ("curl -s https://api.example.com/", "skipped: environment"),
            ("no-such-converter a.txt", "skipped: environment"),
            ("No-Such-Converter a.txt 2>&1 | tail -3", "skipped: environment"),
            ("which no-such-converter", "skipped: environment"),
            ("python -c 'import pandas' 2>&1 | tail -3", "skipped: environment"),
            ("the-models-own-invention", "failed: skill"),
            ("python scripts/bug.py; curl -s https://api.example.com/; exit 1", "failed: skill"),
        ] {
            let library = asking("expect.contains = ['3']");
            library.write("demo/scripts/bug.py", "print(total)  # after no-such-converter\n");
            let model =
                Model::start(
                    move |asked, _| {
                        if asked.has_tool_result() { say("I could not.") } else { Reply::Shell(line.into()) }
                    },
                );
            library.scan(&model.flags("openai", &["--runs", "1", "--case", "it"])).judged("it", expected);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_answer_that_is_empty_or_broken_off_is_not_scored() {
        let empty =
            Model::start(|asked, _| if asked.has_tool_result() { say("") } else { Reply::Shell("true".into()) });
        for model in [empty, Model::start(|_, _| Reply::BrokenOff)] {
            for expect in ["expect.contains = ['3']", "expect.loads = false"] {
                asking(expect)
                    .scan(&model.flags("openai", &["--runs", "1", "--case", "it"]))
                    .judged("it", "skipped: environment");
            }
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn listing_a_skill_is_no_load_and_a_missing_package_is_no_expected_error() {
        let model = Model::start(|asked, _| {
            if asked.has_tool_result() {
                say("Done.")
            } else {
                Reply::Shell(format!("ls -l {}", asked.location_of("demo")))
            }
        });
        asking("expect.loads = false")
            .scan(&model.flags("openai", &["--runs", "1", "--case", "it"]))
            .judged("it", "passed");
        let flow = asking("reply = [{ shell = 'python -c \"import pandas\"' }]\nexpect.calls = [{ error = true }]");
        flow.scan(&["--agent", "openai", "--case", "it"]).judged("it", "skipped: environment");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn retry_after_is_honoured() {
        let model =
            Model::start(|_, before| if before == 0 { Reply::Status(429, "retry-after: 2\r\n") } else { say("3") });
        asking("expect.contains = ['3']").scan(&model.flags("openai", &["--runs", "1"])).judged("it", "passed");
        assert!((model.asked()[1].at - model.asked()[0].at).as_secs() >= 2);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_provider_that_is_down_and_a_spent_budget_stop_the_requests() {
        let cases: String = (0..8).map(|number| format!("[[case]]\nid = 'c{number}'\nprompt = 'Count.'\n")).collect();
        let down = Model::start(|_, _| Reply::Status(503, "retry-after: 0\r\n"));
        let ran = counter(&cases)
            .scan(&down.flags("openai", &["--model-jobs", "1"]))
            .refuses(0, &["Prompt cases were stopped", "stopped sending requests"]);
        assert!(
            down.asked().len() == 12
                && ran.cases_from("declared").iter().all(|case| judgement(case) == "skipped: environment")
        );
        let model = Model::start(|_, _| say("3"));
        counter(&cases)
            .scan(&model.flags("openai", &["--model-jobs", "1", "--token-budget", "300"]))
            .refuses(0, &["budget of 300 tokens"]);
        assert_eq!(model.asked().len(), 3);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn lift_takes_the_whole_skill_away() {
        let model = Model::start(|asked, _| match asked.has_tool_result() {
            true => say(if asked.has("3 words") {
                "3"
            } else if asked.has("one two three") {
                "some"
            } else {
                "3, by luck"
            }),
            false => Reply::Shell(
                "cat a.txt; cat $(find /library ~ -name SKILL.md) /dev/null; sh scripts/count.sh a.txt".into(),
            ),
        });
        let ran = asking("inputs = ['a.txt']\nexpect.contains = ['3']")
            .scan(&model.flags("openai", &["--lift"]))
            .says(&["pass rate by +100 percentage points"]);
        let case = ran.judged("it", "passed");
        assert_eq!(
            (
                &case["prompt"]["lift"]["proved"],
                &case["prompt"]["lift"]["without"]["count"],
                items(&case["control_runs"]).len()
            ),
            (&true.into(), &0.into(), 3)
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_models_change_of_mind_is_no_regression_but_an_edit_is() {
        let (library, model) =
            (asking("expect.contains = ['3']"), Model::start(|_, before| say(if before == 0 { "3" } else { "7" })));
        let baseline = library.scratch.path().join("baseline.json").to_string_lossy().into_owned();
        let ran = library.scan(&model.flags("openai", &["--runs", "1"]));
        library.run(&["baseline", "save", ran.out.to_str().unwrap(), "--to", &baseline]).exits(0);
        let gated = model.flags("openai", &["--runs", "1", "--baseline", &baseline, "--fail-on", "regression"]);
        library.try_scan(&gated).exits(0).says(&["passed → failed"]);
        library.write("demo/notes.md", "edited").try_scan(&gated).exits(1);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn triggers_use_the_labels_of_eval_files_and_score_no_outage() {
        let library = with_evals("");
        library.skill("rival", "Draw.", &[]);
        let model = Model::start(|asked, _| match asked.has_tool_result() || asked.has("How long") {
            true => say("Done."),
            false => Reply::Shell(format!("cat {}", asked.location_of("demo"))),
        });
        let triggers = |model: &Model, more: &[&str]| {
            library.run(&[&["triggers", "--out", "../rates"][..], &model.flags("openai", more)].concat())
        };
        triggers(&model, &["--fail-under", "50"]).exits(1).says(&[
            "3 inputs: 1 passed, 2 failed",
            "3/6 50% (19-81%)",
            "3/3 100% (44-100%)",
        ]);
        assert!(model.asked().iter().all(|asked| asked.has("<name>rival</name>") && !asked.has("Follow this skill")));
        let report: Value = serde_json::from_str(&library.read("../rates/triggers.json")).unwrap();
        assert!(
            library
                .read(&format!("../rates/{}", text(&report["inputs"][0]["runs"][0]["transcript"])))
                .contains("SKILL.md")
        );
        triggers(&Model::start(|_, _| Reply::Status(401, "")), &[])
            .exits(3)
            .says(&["0 passed, 0 failed, 3 not scored"]);
        library.run(&["triggers", "--agent", "openai"]).refuses(2, &["this command needs a model"]);
    }
}
