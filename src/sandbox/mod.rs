//! One sandbox for one case.
//!
//! Each has a helper process with a single thread. The helper isolates itself, says whether that
//! worked, and then runs jobs and reads files on request. It ends when its channel closes, and takes all its
//! processes with it. It follows no link that a case leaves out of the sandbox.

#[cfg(not(target_os = "linux"))]
mod elsewhere;
pub mod gateway;
mod helper;
#[cfg(target_os = "linux")]
mod linux;
pub mod nursery;
pub mod probe;
mod products;
mod protocol;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
pub mod view;
mod workspace;

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

#[cfg(not(target_os = "linux"))]
use self::elsewhere as platform;
#[cfg(target_os = "linux")]
use self::linux as platform;
use self::nursery::Nursery;
pub use self::products::{MAX_LISTED_FILES, TOO_LARGE};
use self::protocol::Order;
pub use self::protocol::{Observed, SetupError, Spec};
pub use self::workspace::Scratch;
use crate::model::words;
use crate::process::supervise::Job;

words! {
    Backend { Namespaces = "namespaces", Landlock = "landlock", Seatbelt = "seatbelt", Unconfined = "none" }
}

impl Backend {
    /// Whether a case has a loopback of its own, on which mocks can be served.
    pub fn has_own_network(self) -> bool {
        self == Self::Namespaces
    }
}

pub struct Sandbox {
    channel: UnixStream,
}

impl Sandbox {
    /// Returns the sandbox, and a listener on its loopback for each address in `spec.listen`.
    pub async fn start(nursery: &Nursery, spec: &Spec) -> Result<(Self, Vec<std::net::TcpListener>), SetupError> {
        let started = async {
            let ours = nursery.helper(spec)?;
            ours.set_nonblocking(true)?;
            let mut channel = UnixStream::from_std(ours)?;
            let listeners =
                channel.async_io(tokio::io::Interest::READABLE, || protocol::receive_descriptors(&channel)).await?;
            let listeners = listeners.into_iter().map(Into::into).collect();
            let (ready, _) = protocol::receive::<Result<(), SetupError>>(&mut channel).await?;
            io::Result::Ok(ready.map(|()| (Self { channel }, listeners)))
        };
        started.await.unwrap_or_else(|error| Err(SetupError::Isolation(format!("the helper did not start: {error}"))))
    }

    async fn order<T: serde::de::DeserializeOwned>(
        &mut self,
        order: &Order,
        blobs: &[&[u8]],
    ) -> io::Result<(T, Vec<Vec<u8>>)> {
        protocol::send(&mut self.channel, order, blobs).await?;
        let (reply, blobs) = protocol::receive::<Result<T, String>>(&mut self.channel).await?;
        Ok((reply.map_err(io::Error::other)?, blobs))
    }

    /// Returns what was observed, with stdout and stderr.
    pub async fn run(&mut self, job: Job, stdin: &[u8]) -> io::Result<(Observed, [Vec<u8>; 2])> {
        self.run_until(job, stdin, std::future::pending()).await
    }

    /// The same, but once `abort` ends the job is interrupted, as by a user's Ctrl-C.
    pub async fn run_until(
        &mut self,
        job: Job,
        stdin: &[u8],
        abort: impl Future<Output = ()>,
    ) -> io::Result<(Observed, [Vec<u8>; 2])> {
        let (mut replies, mut orders) = self.channel.split();
        protocol::send(&mut orders, &Order::Run(job), &[stdin]).await?;
        let mut reply = std::pin::pin!(protocol::receive::<Result<Observed, String>>(&mut replies));
        let (observed, outputs) = tokio::select! {
            reply = &mut reply => reply?,
            () = abort => {
                protocol::send(&mut orders, &Order::Abort, &[]).await?;
                reply.await?
            }
        };
        Ok((observed.map_err(io::Error::other)?, outputs.try_into().unwrap_or_default()))
    }

    /// Those of `paths` that exist, with their content. Relative paths count from the skill's copy.
    pub async fn read(&mut self, paths: Vec<String>) -> io::Result<Vec<(String, Vec<u8>)>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let (found, contents) = self.order::<Vec<String>>(&Order::Read(paths), &[]).await?;
        Ok(found.into_iter().zip(contents).collect())
    }

    /// Writes files into the skill's copy, or below `~/`. A path that ends with `/` is a folder.
    pub async fn write(&mut self, files: &[(String, Vec<u8>)]) -> io::Result<()> {
        let (paths, contents): (_, Vec<_>) = files.iter().map(|(path, bytes)| (path.clone(), bytes.as_slice())).unzip();
        self.order(&Order::Write(paths), &contents).await.map(|((), _)| ())
    }

    /// Gives the helper a stdin, a stdout and a stderr for the jobs that ask for them.
    pub async fn attach(&mut self, streams: [std::os::fd::BorrowedFd<'_>; 3]) -> io::Result<()> {
        protocol::send(&mut self.channel, &Order::Attach, &[]).await?;
        protocol::send_descriptors(&self.channel, &streams)
    }

    /// Waits until nothing of the sandbox is left.
    pub async fn close(mut self) {
        _ = self.channel.shutdown().await;
        _ = self.channel.read_to_end(&mut Vec::new()).await;
    }
}
