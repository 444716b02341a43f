//! Mocks, allowed hosts, boundary inputs and the capability map.

mod keys;
mod replies;
mod set_up;
mod steps;

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::harness::{Library, judgement, text};

const MOCK: &str = "[[case.mock]]\nurl = 'https://api.example.test/rates'\nbody = '{\"usd\": 1.1}'\n\
                    [[case.mock]]\nurl = 'http://plain.example.test/a'\nbody = 'plain'";
const FETCHES: &str = "import json, urllib.request\nprint(json.load(urllib.request.urlopen('https://api.example.test/rates', timeout=1))['usd'])";

mod needs_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_request_that_was_expected_and_not_made_fails_the_case() {
        let expect = format!("expect.requests = [{{ url = 'https://api.example.test/rates' }}]\n{MOCK}");
        Library::with_case("echo cached", &expect, &[]).scan(&[]).judged("it", "failed: skill");
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn only_the_allowed_host_is_open_and_only_to_declared_cases() {
        let [open, closed] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [open_port, closed_port] = [&open, &closed].map(|listener| listener.local_addr().unwrap().port());
        std::thread::spawn(move || {
            for mut stream in open.incoming().flatten() {
                _ = stream.read(&mut [0; 1024]);
                _ = stream.write_all(b"HTTP/1.0 200 OK\r\n\r\nreal\n");
            }
        });
        let script = format!(
            "#!/bin/sh\ncurl -s localhost:{open_port} || echo blocked\ncurl -s -m 5 localhost:{closed_port} || echo blocked ${{SHOP_TOKEN:-}}"
        );
        let library = Library::with_case("sh scripts/a.sh", "", &[("scripts/a.sh", &script)])
            .with_variable("SHOP_TOKEN", "tk-0123456789");
        let ran = library.scan(&["--allow-network", &format!("localhost:{open_port}")]);
        assert_eq!(ran.printed(), "real\nblocked\n");
        assert_eq!(ran.log(&ran.case("startup:scripts/a.sh")["runs"][0]["stdout"]), "blocked\nblocked\n");
        closed.set_nonblocking(true).unwrap();
        assert!(closed.accept().is_err());
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn a_clear_refusal_passes_and_a_traceback_deducts() {
        let careful = "import json, sys\ntry:\n    print(json.loads(sys.stdin.buffer.read())['a'])\nexcept ValueError:\n    sys.exit('give JSON')";
        for (source, expected, stability) in [
            (careful, "passed", "stable"),
            ("import json, sys\nprint(json.load(sys.stdin)['a'])", "failed: skill", "weak"),
        ] {
            let ran =
                Library::with_case("python a.py", "stdin = '{\"a\": 1}'", &[("a.py", source)]).scan(&["--boundary"]);
            // A derived case that makes up its stdin is varied too.
            let varied = ran.cases_from("boundary").into_iter();
            let (of_declared, others): (Vec<_>, Vec<_>) =
                varied.partition(|case| text(&case["id"]).starts_with("boundary:it:"));
            assert!(others.iter().all(|case| text(&case["id"]).starts_with("boundary:sweep:")), "{others:#?}");
            assert_eq!(of_declared.into_iter().map(judgement).collect::<Vec<_>>(), [expected; 4]);
            let scenarios = &ran.report["capability_map"]["skills"]["demo"]["scenarios"];
            assert_eq!((text(&scenarios["not-utf8"]), text(&scenarios["api-500"])), (stability, "untested"));
            assert_ne!(ran.demo()["verdict"], "fatal");
        }
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn api_faults_show_the_most_fragile_call() {
        let library = Library::with_case("python a.py", MOCK, &[("a.py", FETCHES)]);
        library.write("demo/health.toml", format!("tags = ['money']\n{}", library.read("demo/health.toml")));
        let ran = library.scan(&["--boundary"]);
        let of_tag = &ran.report["capability_map"]["tags"]["money"];
        assert_eq!(
            (text(&of_tag["most_fragile_api"]), text(&of_tag["look_at"][0])),
            ("https://api.example.test/rates", "fallback")
        );
        assert!(
            ["api-timeout", "api-429", "api-500", "api-malformed"]
                .iter()
                .all(|kind| of_tag["scenarios"][kind] == "weak"),
            "{:#}",
            ran.demo()
        );
    }

    #[test]
    #[ignore = "needs user namespaces, Landlock, python3 and node"]
    fn waiting_for_ever_on_an_api_deducts() {
        let more = "cold_timeout = 4\ntimeout = 4\n[[case.mock]]\nurl = 'http://api.example.test/a'\nbody = 'ok'";
        let ran = Library::with_case("curl -fsS http://api.example.test/a", more, &[]).scan(&["--boundary"]);
        assert_eq!(
            ran.cases_from("boundary")
                .into_iter()
                .filter(|case| case["blame"] == "skill")
                .map(|case| text(&case["scenario"]["kind"]))
                .collect::<Vec<_>>(),
            ["api-timeout"]
        );
    }
}

mod needs_index {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox and the pip and npm indexes"]
    fn mocks_serve_every_common_client() {
        let python = "import httpx, requests, urllib.request\nurl = 'https://api.example.test/rates'\n\
                  print(urllib.request.urlopen(url).status, requests.get(url).json()['usd'], httpx.post(url, json={'a': 1}).status_code)";
        let node = "console.log((await (await fetch('https://api.example.test/rates?x=1')).json()).usd);";
        let expect = format!(
            "expect.requests = [{{ url = 'https://api.example.test/rates', method = 'POST', body_contains = '\"a\"' }}]\n{MOCK}"
        );
        let files = [("a.py", python), ("b.mjs", node), ("requirements.txt", "requests\nhttpx")];
        let line = "python a.py && node b.mjs && curl -sS https://api.example.test/rates http://plain.example.test/a";
        let library = Library::with_case(line, &expect, &files);
        let ran = library.scan(&["--case", "it"]);
        assert_eq!(ran.printed(), "200 1.1 200\n1.1\n{\"usd\": 1.1}plain");
        assert_eq!(
            ran.case("it")["runs"][0]["requests"][3],
            json!({"method": "GET", "url": "https://api.example.test/rates?x=1", "status": 200})
        );
    }
}
