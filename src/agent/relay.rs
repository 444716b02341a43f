//! The endpoint that a program finds on its sandbox's loopback. It serves the model's route and nothing else.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::rc::Rc;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::line::Line;
use super::provider::MAX_BODY_BYTES;

pub const ADDRESS: SocketAddr = SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 27_183));
const MAX_CONNECTIONS: usize = 16;

/// Serves until it is dropped. It needs a `LocalSet`.
pub async fn serve(listener: std::net::TcpListener, line: Rc<Line>) -> std::io::Result<std::convert::Infallible> {
    listener.set_nonblocking(true)?;
    let (listener, mut connections) = (tokio::net::TcpListener::from_std(listener)?, JoinSet::new());
    loop {
        let ((stream, _), line) = (listener.accept().await?, line.clone());
        let service = hyper::service::service_fn(move |request| answer(request, line.clone()));
        connections.spawn_local(
            hyper::server::conn::http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service),
        );
        if connections.len() >= MAX_CONNECTIONS {
            connections.join_next().await;
        }
    }
}

async fn answer(
    request: hyper::Request<Incoming>,
    line: Rc<Line>,
) -> hyper::http::Result<hyper::Response<Full<Bytes>>> {
    let respond = |status: u16, kind: &str, body: String| {
        hyper::Response::builder().status(status).header("content-type", kind).body(body.into())
    };
    let refuse =
        |status, message: &str| respond(status, "application/json", json!({"error": {"message": message}}).to_string());
    let (head, body) = request.into_parts();
    if head.method != "POST" || !head.uri.path().ends_with(line.wire().path()) {
        return refuse(404, "only the model's route is served");
    }
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let Ok(body @ Value::Object(_)) = serde_json::from_slice(&body) else {
        return refuse(400, "the request is not a JSON object");
    };
    let features = head
        .headers
        .iter()
        .filter(|(name, _)| ["anthropic-version", "anthropic-beta", "openai-beta"].contains(&name.as_str()));
    match line.send(body, features.map(|(name, value)| (name.clone(), value.clone())).collect()).await {
        Ok(answer) => {
            respond(200, if answer.is_stream { "text/event-stream" } else { "application/json" }, answer.body)
        }
        Err(outage) => refuse(400, &outage),
    }
}
