//! Sequences of replies, and bodies from files.

mod needs_sandbox {
    use crate::harness::{Library, items, judgement};

    const RETRIED: &str = "[[case.mock]]\nurl = 'https://a.test/job'\nheaders = { x-kind = 'job' }\n\
                           [[case.mock.reply]]\nstatus = 429\nbody = 'wait'\n\
                           [[case.mock.reply]]\nbody = 'running'\n[[case.mock.reply]]\nbody_file = 'done.txt'";
    const ASKS: &str = "curl -s -w ' %{http_code} %header{x-kind};' https://a.test/job";

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_sequence_repeats_its_last_reply_and_starts_again_for_each_run() {
        let line = format!("for n in 1 2 3 4; do {ASKS}; done");
        let ran = Library::with_case(&line, RETRIED, &[("done.txt", "done")]).scan(&[]);
        let printed: Vec<_> = items(&ran.case("it")["runs"]).iter().map(|run| ran.log(&run["stdout"])).collect();
        assert_eq!(printed, ["wait 429 job;running 200 job;done 200 job;done 200 job;"; 3]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn each_run_takes_a_sequence_up_where_the_steps_left_it() {
        let more = format!("{RETRIED}\n[[case.step]]\nrun = \"{ASKS}\"\nexpect.contains = ['wait']");
        let ran = Library::with_case(ASKS, &more, &[("done.txt", "done")]).scan(&[]);
        let printed: Vec<_> = items(&ran.case("it")["runs"]).iter().map(|run| ran.log(&run["stdout"])).collect();
        assert_eq!(printed, ["running 200 job;"; 3]);
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_binary_body_arrives_as_it_is_and_a_boundary_fault_replaces_it() {
        let line = "curl -fsS -o got -w '%{content_type}' https://a.test/logo && cmp got logo.png";
        let more = "cold_timeout = 3\n[[case.mock]]\nurl = 'https://a.test/logo'\nbody_file = 'logo.png'";
        let library = Library::with_case(line, more, &[]);
        let ran = library.write("demo/logo.png", b"\x89PNG\r\n\0\xff").scan(&["--boundary"]);
        assert_eq!((judgement(ran.case("it")), ran.printed()), ("passed".into(), "image/png".into()));
        let malformed = ran.cases_from("boundary").into_iter().find(|it| it["scenario"]["kind"] == "api-malformed");
        assert_eq!(malformed.unwrap()["runs"][0]["exit_code"], 1);
    }
}
