//! What a model's server does wrong, or otherwise, is never a skill's fault or its success.

mod needs_sandbox {
    use serde_json::{Value, json};

    use crate::agents::asking;
    use crate::harness::{judgement, text};
    use crate::model::{Model, Reply, say};

    fn answer(content: &str, finish: &str, prompt_tokens: u32) -> Value {
        let choice = json!({"message": {"role": "assistant", "content": content}, "finish_reason": finish});
        json!({"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5}})
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn an_answer_that_the_server_spoilt_is_not_scored() {
        let call = r#"<tool_call>{"name": "shell", "arguments": {"command": "ls"}}</tool_call>"#;
        for (body, why) in [
            (answer("Some.", "stop", 2048), "it read only 2048"),
            (answer("Some", "model_length", 9000), "cut the answer short"),
            (answer(call, "stop", 9000), "a tool call as text"),
            (answer("It may be 3.\n</think>\n", "stop", 9000), "answer is empty"),
            (answer("", "stop", 9000), "answer is empty"),
        ] {
            let library = asking("expect.not_contains = ['sorry']");
            library.write("demo/SKILL.md", library.read("demo/SKILL.md") + &"Count with care. ".repeat(2000));
            let model = Model::start(move |_, _| Reply::Raw(200, body.clone()));
            let ran = library.scan(&model.flags("openai", &["--runs", "1"]));
            let case = ran.cases_from("declared")[0];
            assert!(judgement(case) == "skipped: environment" && text(&case["evidence"]).contains(why), "{case}");
            assert!(ran.stdout.starts_with("Outage: 1 prompt case"), "{}", ran.stdout);
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn the_users_gateway_is_asked_with_the_parameters_that_its_model_wants() {
        let refusal = json!({"error": {"message": "To use function tools, set reasoning_effort to 'none'."}});
        let model = Model::start(move |asked, _| match asked.body["reasoning_effort"] == "none" {
            true => say("3"),
            false => Reply::Raw(400, refusal.clone()),
        });
        let library = asking("expect.contains = ['3']").with_variable("OPENAI_BASE_URL", &model.url);
        let ran = library.scan(&["--agent", "openai", "--model", "m", "--model-jobs", "1"]);
        assert_eq!((judgement(ran.cases_from("declared")[0]).as_str(), model.asked().len()), ("passed", 4));
    }
}
