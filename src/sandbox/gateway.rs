//! A case's only ways out: its mocks, and tunnels to the hosts that the user allowed.
//!
//! Each host gets a loopback address of its own in the sandbox's `/etc/hosts`, so the address that a connection
//! arrives at says where it was meant to go.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use url::Url;

use super::protocol::MAX_LISTENERS;
use crate::config::health::{Mock, MockReply};
use crate::model::{Request, shortened};
use crate::parse::path;

/// One listener is kept for an agent's relay.
const MAX_ROUTES: usize = MAX_LISTENERS - 1;
const MAX_RECORDED: usize = 200;
const MAX_CONNECTIONS: usize = 64;
type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Http,
    Https,
    Tunnel,
}

struct Route {
    host: String,
    address: SocketAddr,
    service: Service,
}

struct Mocked {
    url: Url,
    method: Option<String>,
    answers: Vec<MockReply>,
    /// How many requests it has answered, and how many it had when the case's steps were done.
    asked: AtomicUsize,
    marked: AtomicUsize,
}

impl Mocked {
    fn new(mock: &Mock) -> Result<Self, Failure> {
        let (asked, marked) = Default::default();
        Ok(Self { url: Url::parse(&mock.url)?, method: mock.method.clone(), answers: mock.answers(), asked, marked })
    }

    fn next_answer(&self) -> &MockReply {
        &self.answers[self.asked.fetch_add(1, Relaxed).min(self.answers.len() - 1)]
    }
}

pub struct Gateway {
    routes: Vec<Route>,
    mocks: Vec<Mocked>,
    /// The throw-away authority's certificate, and a server that it vouches for.
    tls: Option<(String, TlsAcceptor)>,
    requests: Mutex<Vec<Request>>,
}

fn throw_away_authority(hosts: Vec<String>) -> Result<(String, TlsAcceptor), Failure> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "skillpulse mocks");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let (mut server, key) = (CertificateParams::new(hosts)?, KeyPair::generate()?);
    // Python 3.13 insists on it.
    server.use_authority_key_identifier_extension = true;
    let chain = vec![server.signed_by(&key, &authority)?.der().clone()];
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, which a mock on loopback does not need")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key.into())?;
    Ok((authority.pem(), Arc::new(config).into()))
}

impl Gateway {
    /// `allowed` holds `HOST` for ports 80 and 443, or `HOST:PORT`.
    pub fn new(mocks: &[Mock], allowed: &[String]) -> Result<Arc<Self>, Failure> {
        let mocks: Vec<_> = mocks.iter().map(Mocked::new).collect::<Result<_, _>>()?;
        let mut this = Self { routes: Vec::new(), mocks: Vec::new(), tls: None, requests: Mutex::default() };
        for Mocked { url, .. } in &mocks {
            let service = if url.scheme() == "https" { Service::Https } else { Service::Http };
            this.add_route(url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(80), service);
        }
        for entry in allowed {
            match entry.split_once(':') {
                Some((host, port)) => this.add_route(host, port.parse()?, Service::Tunnel),
                None => [80, 443].into_iter().for_each(|port| this.add_route(entry, port, Service::Tunnel)),
            }
        }
        let secure: Vec<_> =
            this.routes.iter().filter(|route| route.service == Service::Https).map(|r| r.host.clone()).collect();
        this.tls = (!secure.is_empty()).then(|| throw_away_authority(secure)).transpose()?;
        Ok(Arc::new(Self { mocks, ..this }))
    }

    fn add_route(&mut self, host: &str, port: u16, service: Service) {
        let known = self.routes.iter().find(|route| route.host == host).map(|route| route.address.ip());
        let ip = match host.parse::<Ipv4Addr>() {
            Ok(literal) if literal.is_loopback() => IpAddr::V4(literal),
            // Another literal address has no route in the sandbox, and shows as blocked.
            Ok(_) => return,
            Err(_) if host == "localhost" => Ipv4Addr::LOCALHOST.into(),
            Err(_) => known.unwrap_or(Ipv4Addr::new(127, 0, 1, self.routes.len() as u8 + 1).into()),
        };
        let address = SocketAddr::new(ip, port);
        if self.routes.len() < MAX_ROUTES && self.routes.iter().all(|route| route.address != address) {
            self.routes.push(Route { host: host.to_lowercase(), address, service });
        }
    }

    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.routes.iter().map(|route| route.address).collect()
    }

    pub fn hosts_file(&self) -> String {
        self.routes.iter().map(|route| format!("{} {}\n", route.address.ip(), route.host)).collect()
    }

    /// The certificate that the case must trust, in PEM.
    pub fn authority(&self) -> Option<&str> {
        self.tls.as_ref().map(|(certificate, _)| certificate.as_str())
    }

    /// Notes how far each sequence of replies has come.
    pub fn mark(&self) {
        self.mocks.iter().for_each(|mock| mock.marked.store(mock.asked.load(Relaxed), Relaxed));
    }

    /// Takes each sequence back to its mark, so that every run of a case gets the same replies.
    pub fn rewind(&self) {
        self.mocks.iter().for_each(|mock| mock.asked.store(mock.marked.load(Relaxed), Relaxed));
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        self.requests.lock().map(|mut requests| std::mem::take(&mut *requests)).unwrap_or_default()
    }

    fn record(&self, request: Request) {
        if let Some(mut requests) = self.requests.lock().ok().filter(|requests| requests.len() < MAX_RECORDED) {
            requests.push(request);
        }
    }

    /// Serves one listener for each of `addresses`, until the result is dropped.
    pub fn serve(self: &Arc<Self>, listeners: Vec<std::net::TcpListener>) -> std::io::Result<JoinSet<()>> {
        let mut tasks = JoinSet::new();
        for (route, listener) in listeners.into_iter().enumerate() {
            listener.set_nonblocking(true)?;
            let (listener, this) = (TcpListener::from_std(listener)?, self.clone());
            tasks.spawn(async move {
                let mut connections = JoinSet::new();
                while let Ok((stream, _)) = listener.accept().await {
                    connections.spawn(this.clone().connect(route, stream));
                    if connections.len() >= MAX_CONNECTIONS {
                        connections.join_next().await;
                    }
                }
            });
        }
        Ok(tasks)
    }

    async fn connect(self: Arc<Self>, route: usize, mut stream: TcpStream) -> Result<(), Failure> {
        let route = &self.routes[route];
        let authority = format!("{}:{}", route.host, route.address.port());
        match (route.service, &self.tls) {
            (Service::Tunnel, _) => {
                let outside = TcpStream::connect(&authority).await;
                let status = outside.is_ok().then_some(200);
                self.record(Request { method: "CONNECT".into(), url: authority, body: String::new(), status });
                tokio::io::copy_bidirectional(&mut stream, &mut outside?).await?;
                Ok(())
            }
            (Service::Https, Some((_, tls))) => {
                self.talk(tls.accept(stream).await?, &format!("https://{authority}")).await
            }
            _ => self.talk(stream, &format!("http://{authority}")).await,
        }
    }

    async fn talk(&self, stream: impl AsyncRead + AsyncWrite + Unpin, origin: &str) -> Result<(), Failure> {
        let service = hyper::service::service_fn(|request| self.answer(request, origin));
        Ok(hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn answer(
        &self,
        request: hyper::Request<Incoming>,
        origin: &str,
    ) -> Result<hyper::Response<Full<Bytes>>, Failure> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&format!("{origin}{}", head.uri.path_and_query().map_or("/", |path| path.as_str())))?;
        let body = Limited::new(body, 16 << 20).collect().await?.to_bytes();
        let fitting = self.mocks.iter().filter(|mock| {
            fits(&mock.url, &url)
                && mock.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(head.method.as_str()))
        });
        let reply = fitting.rev().max_by_key(|mock| mock.url.as_str().len()).map(Mocked::next_answer);
        let status = reply.map(|reply| reply.status.unwrap_or(200));
        let body = shortened(&String::from_utf8_lossy(&body), 16_384);
        self.record(Request { method: head.method.to_string(), url: url.into(), body, status });
        let mut response = hyper::Response::builder().status(status.unwrap_or(404));
        let Some(reply) = reply else { return Ok(response.body("no mock is declared for this address".into())?) };
        tokio::time::sleep(Duration::from_secs_f64(reply.delay.unwrap_or_default())).await;
        let body = reply.file_content.as_deref().unwrap_or(reply.body.as_bytes());
        if !reply.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
            response = response.header("content-type", content_type(reply.body_file.as_deref(), body));
        }
        let response = reply.headers.iter().fold(response, |response, (name, value)| response.header(name, value));
        Ok(response.body(body.to_vec().into())?)
    }
}

/// By the name of its file, or else by its first bytes.
fn content_type(file: Option<&str>, body: &[u8]) -> &'static str {
    match file.map(|file| path::extension(file).to_lowercase()).unwrap_or_default().as_str() {
        "html" | "htm" => "text/html; charset=utf-8",
        "csv" => "text/csv; charset=utf-8",
        "sse" => "text/event-stream",
        "xml" => "application/xml",
        "pdf" => "application/pdf",
        "zip" => "application/zip",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "mp3" => "audio/mpeg",
        "wav" => "audio/wav",
        "mp4" => "video/mp4",
        _ => match std::str::from_utf8(body) {
            Ok(text) if text.trim_start().starts_with(['{', '[']) => "application/json",
            Ok(_) => "text/plain; charset=utf-8",
            Err(_) => "application/octet-stream",
        },
    }
}

/// The path must be the same, or start as one that ends with `*`. The request may have more query parameters.
fn fits(wanted: &Url, asked: &Url) -> bool {
    wanted.origin() == asked.origin()
        && wanted
            .path()
            .strip_suffix('*')
            .map_or(wanted.path() == asked.path(), |start| asked.path().starts_with(start))
        && wanted.query_pairs().all(|pair| asked.query_pairs().any(|given| given == pair))
}
