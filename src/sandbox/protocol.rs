//! What the scanner and its helper say to each other. A message is a count of parts, then each part with its length.
//! The first part is JSON; the others are raw bytes.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::view::View;
use crate::config::Limits;
use crate::process::supervise::{Exit, Job};
use crate::process::warden::{Blocked, Warden};

/// The most that one message can carry.
pub const MAX_LISTENERS: usize = 250;

#[derive(Debug, Serialize, Deserialize)]
pub struct Spec {
    pub view: View,
    pub limits: Limits,
    /// Small files of our own for `view.tools`, by name.
    pub tools: Vec<(String, String)>,
    /// Lines for the sandbox's `/etc/hosts`.
    pub hosts: String,
    pub listen: Vec<SocketAddr>,
}

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum SetupError {
    #[error("{0}")]
    Isolation(String),
    /// This skill could not be copied; other sandboxes may still start.
    #[error("{0}")]
    Workspace(String),
}

pub fn cannot(step: &'static str) -> impl Fn(io::Error) -> SetupError {
    move |error| SetupError::Isolation(format!("cannot {step}: {error}"))
}

/// A listener for each address of the spec, and what guards the jobs.
pub type Isolated = (Vec<std::net::TcpListener>, Box<dyn Warden>);

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Run(Job),
    /// Interrupts the job that is running. It has no reply, and may come after that job has ended.
    Abort,
    Read(Vec<String>),
    Write(Vec<String>),
    /// Three descriptors follow, for later jobs.
    Attach,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Observed {
    pub exit: Exit,
    pub files: Vec<String>,
    pub blocked: Blocked,
}

fn encode(head: &impl Serialize, blobs: &[&[u8]]) -> io::Result<Vec<u8>> {
    let head = serde_json::to_vec(head)?;
    let mut message = (blobs.len() as u32 + 1).to_be_bytes().to_vec();
    for part in [head.as_slice()].iter().chain(blobs) {
        message.extend((part.len() as u32).to_be_bytes());
        message.extend(*part);
    }
    Ok(message)
}

fn decode<T: DeserializeOwned>(mut parts: Vec<Vec<u8>>) -> io::Result<(T, Vec<Vec<u8>>)> {
    let blobs = parts.split_off(parts.len().min(1));
    Ok((serde_json::from_slice(&parts.pop().unwrap_or_default())?, blobs))
}

pub async fn send(
    channel: &mut (impl AsyncWriteExt + Unpin),
    head: &impl Serialize,
    blobs: &[&[u8]],
) -> io::Result<()> {
    channel.write_all(&encode(head, blobs)?).await
}

pub async fn receive<T: DeserializeOwned>(channel: &mut (impl AsyncReadExt + Unpin)) -> io::Result<(T, Vec<Vec<u8>>)> {
    let mut parts = Vec::new();
    for _ in 0..channel.read_u32().await? {
        let length = channel.read_u32().await?;
        channel.read_exact(parts.push_mut(vec![0; length as usize])).await?;
    }
    decode(parts)
}

pub fn send_blocking(mut channel: impl Write, head: &impl Serialize, blobs: &[&[u8]]) -> io::Result<()> {
    channel.write_all(&encode(head, blobs)?)
}

pub fn receive_blocking<T: DeserializeOwned>(mut channel: impl Read + Copy) -> io::Result<(T, Vec<Vec<u8>>)> {
    let number = move || {
        let (mut bytes, mut channel) = ([0; 4], channel);
        channel.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes))
    };
    let mut parts = Vec::new();
    for _ in 0..number()? {
        let length = number()?;
        channel.read_exact(parts.push_mut(vec![0; length as usize]))?;
    }
    decode(parts)
}

/// The host's loopback cannot be reached from inside, so listeners are bound there and passed out. A terminal is
/// passed in the same way.
pub fn send_descriptors(channel: impl AsFd, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_LISTENERS))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(descriptors));
    net::sendmsg(channel, &[IoSlice::new(&[0])], &mut control, net::SendFlags::empty())?;
    Ok(())
}

pub fn receive_descriptors(channel: impl AsFd) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_LISTENERS))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, net::RecvFlags::empty())?;
    let rights = control.drain().filter_map(|message| match message {
        RecvAncillaryMessage::ScmRights(descriptors) => Some(descriptors),
        _ => None,
    });
    rights
        .flatten()
        .map(|descriptor| Ok(rustix::io::fcntl_setfd(&descriptor, rustix::io::FdFlags::CLOEXEC).map(|()| descriptor)?))
        .collect()
}
