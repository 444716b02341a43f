//! Asks a real model, within bounds on retries, concurrency and tokens.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use url::Url;

use super::line::text_in;
use super::refusal::{Adjustment, Failure};
use super::wire::Answer;
use crate::config::agents::{AgentOptions, Wire};
use crate::model::{Usage, shortened};
use crate::parse::{pattern, text};
use crate::redact::Redactor;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// After this many requests in a row have failed with all their retries, no more are made.
const FAILURES_TO_STOP: u32 = 3;
/// A smaller count of tokens is a server that does not count.
const SMALLEST_CONTEXT: u64 = 200;
pub const MAX_BODY_BYTES: usize = 32 << 20;

/// Why there is no answer. It is never a skill's fault.
pub type Outage = String;

/// What the agent's model and the judge share.
pub struct Meter {
    budget: u64,
    spent: Cell<u64>,
    turns: Semaphore,
    silence: Duration,
}

impl Meter {
    pub fn new(options: &AgentOptions) -> Self {
        Self {
            budget: options.token_budget,
            spent: Cell::new(0),
            turns: Semaphore::new(options.model_jobs.clamp(1, 1024)),
            silence: options.model_timeout,
        }
    }
}

pub struct Target<'a> {
    pub wire: Wire,
    pub endpoint: Option<&'a str>,
    pub model: &'a str,
    pub key_env: Option<&'a str>,
}

pub struct Provider {
    pub wire: Wire,
    pub model: String,
    pub key_env: String,
    url: Url,
    key: Option<String>,
    client: reqwest::Client,
    meter: Rc<Meter>,
    usage: Cell<Usage>,
    failures: Cell<u32>,
    /// A `Retry-After` holds for every request.
    not_before: Cell<Instant>,
    stopped: OnceCell<Outage>,
    /// What its refusals have taught, for all later requests.
    adjustments: RefCell<Vec<Adjustment>>,
}

/// The address of the protocol's route, from a base with or without `/v1`, or from that address itself.
fn route(endpoint: &str, wire: Wire) -> Result<Url, String> {
    let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("the endpoint is not a web address. Give one such as http://localhost:8080/v1, with --endpoint or in OPENAI_BASE_URL or ANTHROPIC_BASE_URL")?;
    let base = url.path().trim_end_matches('/').trim_end_matches(wire.path()).to_owned();
    url.set_path(&format!(
        "{}{}",
        if base.is_empty() && !url.path().contains(wire.path()) { "/v1" } else { &base },
        wire.path()
    ));
    Ok(url)
}

fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    let seconds = text.parse().ok().or_else(|| Some(until()?.duration_since(jiff::Timestamp::now()).as_secs_f64()))?;
    Duration::try_from_secs_f64(seconds).ok()
}

impl Provider {
    pub fn new(target: Target, meter: Rc<Meter>) -> Result<Self, String> {
        let (usual_endpoint, usual_key) = target.wire.maker();
        let endpoint = target.endpoint.map(String::from).or_else(|| target.wire.users_endpoint());
        let (url, key_env) =
            (route(endpoint.as_deref().unwrap_or(usual_endpoint), target.wire)?, target.key_env.unwrap_or(usual_key));
        let key = std::env::var(key_env).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let stopped = OnceCell::new();
        // A local endpoint may need no key, and a hosted one would get the skill's text before it refuses.
        if key.is_none() && (endpoint.is_none() || target.key_env.is_some()) {
            stopped.get_or_init(|| format!("{key_env} is not set"));
        }
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds wherever a C compiler does")]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        // A redirect could take the key elsewhere.
        let mut client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .read_timeout(meter.silence)
            .pool_max_idle_per_host(0);
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        if url.scheme() == "http" {
            // The machine may have no certificates at all.
            client = client.tls_certs_only([]);
        }
        Ok(Self {
            client: client
                .connect_timeout(meter.silence.min(Duration::from_secs(20)))
                .build()
                .map_err(|error| format!("no HTTP client can be made: {error}"))?,
            wire: target.wire,
            model: target.model.into(),
            key_env: key_env.into(),
            usage: Cell::default(),
            failures: Cell::new(0),
            not_before: Cell::new(Instant::now()),
            url,
            key,
            meter,
            stopped,
            adjustments: RefCell::default(),
        })
    }

    /// The model of the options, for questions with no agent and no judge.
    pub fn for_model(options: &AgentOptions) -> Result<Self, String> {
        let (wire, model) =
            (crate::config::agents::get(options.agent).wire, options.model.as_deref().ok_or("no model was named")?);
        Self::new(
            Target { wire, model, endpoint: options.endpoint.as_deref(), key_env: options.key_env.as_deref() },
            Rc::new(Meter::new(options)),
        )
    }

    /// Without its credentials and its query.
    pub fn shown_endpoint(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path().trim_end_matches(self.wire.path()))
    }

    pub fn usage(&self) -> Usage {
        self.usage.get()
    }

    /// Why requests have been refused for good.
    pub fn stopped(&self) -> Option<Outage> {
        self.stopped.get().cloned()
    }

    /// Fails where no request may be made any more.
    pub fn check(&self) -> Result<(), Outage> {
        if self.meter.spent.get() >= self.meter.budget {
            self.stopped.get_or_init(|| {
                format!("the budget of {} tokens is used up; raise it with --token-budget", self.meter.budget)
            });
        }
        self.stopped().map_or(Ok(()), Err)
    }

    /// One question with no tools, and the text of its answer.
    pub async fn ask(&self, system: &str, user: &str) -> Result<String, Outage> {
        let (answer, _) = self.send(self.wire.question(system, user), HeaderMap::new()).await?;
        Ok(self.wire.said(&answer))
    }

    pub async fn send(&self, mut request: Value, headers: HeaderMap) -> Result<(Answer, Usage), Outage> {
        request["model"] = self.model.clone().into();
        let (_turn, mut retries) = (self.meter.turns.acquire().await, 0);
        let reason = loop {
            self.check()?;
            while self.not_before.get() > Instant::now() {
                tokio::time::sleep_until(self.not_before.get()).await;
            }
            let applied = self.adjustments.borrow().clone();
            applied.iter().for_each(|adjustment| adjustment.apply(&mut request));
            let sent = request.to_string();
            match self.post(&sent, &headers).await {
                Ok(answer) => {
                    let (answer, usage) = self.count(answer, &sent);
                    return match shortening(&request, usage) {
                        Some(reason) => Err(self.describe(&reason)),
                        None => Ok((answer, usage)),
                    };
                }
                Err(Failure::Unfit(adjustment, _)) if !applied.contains(&adjustment) => {
                    self.adjustments.borrow_mut().push(adjustment);
                    continue;
                }
                Err(Failure::Refused(reason) | Failure::Unfit(_, reason)) => return Err(self.describe(&reason)),
                Err(Failure::Lasting(reason)) => {
                    return Err(self.stopped.get_or_init(|| self.describe(&reason)).clone());
                }
                Err(Failure::Silence) if retries > 0 => {
                    break format!(
                        "it sent nothing for {} s; raise --model-timeout to wait longer",
                        self.meter.silence.as_secs_f64()
                    );
                }
                Err(Failure::Passing(reason, _)) if retries == RETRIES => {
                    break format!("{reason}, after {RETRIES} retries");
                }
                Err(Failure::Passing(_, Some(pause))) => {
                    self.not_before.set(self.not_before.get().max(Instant::now() + pause))
                }
                Err(_) => tokio::time::sleep(FIRST_PAUSE * (1 << retries)).await,
            }
            retries += 1;
        };
        self.failures.update(|failures| failures + 1);
        if self.failures.get() >= FAILURES_TO_STOP {
            self.stopped.get_or_init(|| {
                self.describe(&format!(
                    "{reason}; after {FAILURES_TO_STOP} such failures skillpulse stopped sending requests"
                ))
            });
        }
        Err(self.describe(&reason))
    }

    fn count(&self, answer: Answer, request: &str) -> (Answer, Usage) {
        let (usage, mut total) = (answer.usage(request), self.usage.get());
        total += usage;
        self.usage.set(total);
        self.meter.spent.update(|spent| spent.saturating_add(usage.tokens()));
        self.failures.set(0);
        (answer, usage)
    }

    /// A provider's error may quote the key.
    fn describe(&self, reason: &str) -> Outage {
        let mut text = format!("the provider at {} failed: {reason}", self.shown_endpoint());
        Redactor::new(self.key.as_deref().map(|key| ("KEY", key))).mask(&mut text);
        text
    }

    async fn post(&self, request: &str, headers: &HeaderMap) -> Result<Answer, Failure> {
        let mut post =
            self.client.post(self.url.clone()).headers(headers.clone()).header(CONTENT_TYPE, "application/json");
        if self.wire == Wire::Messages && !headers.contains_key("anthropic-version") {
            post = post.header("anthropic-version", "2023-06-01");
        }
        post = match (&self.key, self.wire) {
            (Some(key), Wire::Messages) => post.header("x-api-key", key),
            (Some(key), _) => post.bearer_auth(key),
            (None, _) => post,
        };
        let broke = |error: reqwest::Error| {
            let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
            let cause = cause.map(ToString::to_string).unwrap_or_default();
            if error.is_timeout() {
                Failure::Silence
            } else {
                Failure::Passing(format!("no connection ({cause})"), None)
            }
        };
        let mut response = post.body(request.to_owned()).send().await.map_err(broke)?;
        let (status, pause, mut body) = (response.status().as_u16(), asked_pause(response.headers()), Vec::new());
        let is_stream =
            response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        while let Some(chunk) = response.chunk().await.map_err(broke)?.filter(|_| body.len() < MAX_BODY_BYTES) {
            body.extend(chunk);
        }
        let answer = Answer { is_stream, body: String::from_utf8_lossy(&body).into() };
        if status != 200 {
            return Err(Failure::of(status, &answer.body, pause, &self.key_env));
        }
        self.wire.defect(&answer).map_or(Ok(answer), |defect| Err(Failure::Passing(shortened(&defect, 200), None)))
    }
}

/// Some servers drop what does not fit their context, and say so only by their count of tokens.
fn shortening(request: &Value, usage: Usage) -> Option<String> {
    // Pictures and sealed reasoning are long words that count for little.
    let words = pattern!(r"\S{200,}|\s{2,}").replace_all(&text_in(request), " ").into_owned();
    let (sent, counted) = (text::tokens(&words) as u64, usage.input_tokens);
    (counted >= SMALLEST_CONTEXT && 2 * counted < sent).then(|| {
        format!(
            "it read only {counted} of the request's {sent} or so tokens; give the model a larger context on the server"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_may_be_given_in_any_usual_way() {
        for given in ["http://h", "http://h/", "http://h/v1/", "http://h/v1/chat/completions"] {
            assert_eq!(route(given, Wire::Chat).unwrap().as_str(), "http://h/v1/chat/completions");
        }
        assert_eq!(route("https://h/openai?v=1", Wire::Responses).unwrap().as_str(), "https://h/openai/responses?v=1");
        assert!(route("localhost:8080", Wire::Chat).is_err());
    }

    #[test]
    fn a_pause_is_seconds_or_a_date() {
        let pause = |text: &str| asked_pause(&HeaderMap::from_iter([(RETRY_AFTER, text.parse().unwrap())]));
        assert_eq!([pause("1.5"), pause("soon"), pause("-1")], [Some(Duration::from_millis(1500)), None, None]);
        assert!(pause("Fri, 01 Jan 2100 00:00:00 GMT") > Some(super::super::refusal::LONGEST_PAUSE));
    }
}
