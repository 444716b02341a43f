//! System-call filters for the Landlock back end: they close what Landlock leaves open, and tell the helper of it.
//!
//! A stream socket may be made, since libraries make one just to look at it, but never connected or listened on.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    sock_filter,
};

/// What a case asked the kernel for.
pub enum Wish {
    Connect(String),
    Listen,
    Write(PathBuf),
    Fork,
}

pub enum Reply {
    Proceed,
    /// With an error number.
    Refuse(i32),
}

/// A system call, and the conditions on its arguments, of which all in any one group must hold.
type Call = (i64, Vec<Vec<(u8, SeccompCmpOp, i32)>>);

const TYPE_BITS: u64 = 0xf;
/// Each call that makes or changes a file, with the place of its path and of its flags.
const WRITES: &[(i64, usize, Option<u8>)] = &[
    (libc::SYS_openat, 1, Some(2)),
    (libc::SYS_mkdirat, 1, None),
    (libc::SYS_renameat2, 3, None),
    (libc::SYS_symlinkat, 2, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_renameat, 3, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 0, Some(1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, 0, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, 1, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, 1, None),
];

fn has_flag(argument: u8, flag: i32) -> Vec<(u8, SeccompCmpOp, i32)> {
    vec![(argument, MaskedEq(flag as u64), flag)]
}

/// These are refused, and the helper hears of them.
fn network() -> Vec<Call> {
    let datagrams =
        [libc::AF_INET, libc::AF_INET6].map(|family| vec![(0, Eq, family), (1, MaskedEq(TYPE_BITS), libc::SOCK_DGRAM)]);
    vec![(libc::SYS_connect, vec![]), (libc::SYS_listen, vec![]), (libc::SYS_socket, datagrams.into())]
}

/// These go on once the helper has seen them.
fn watched() -> Vec<Call> {
    let writing = |flags: u8| [libc::O_WRONLY, libc::O_RDWR].map(|mode| has_flag(flags, mode)).into();
    let writes = WRITES.iter().map(|(call, _, flags)| (*call, flags.map_or(Vec::new(), writing)));
    writes.chain([(libc::SYS_clone, vec![vec![(0, MaskedEq(libc::CLONE_VM as u64), 0)]])]).collect()
}

/// These are refused in silence. Each is a way to reach another process without `connect`.
fn closed() -> Vec<Call> {
    let [unix, four, six] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6];
    let other_kinds =
        [libc::SOCK_RAW, libc::SOCK_RDM, libc::SOCK_SEQPACKET, 6, 10].map(|kind| vec![(1, MaskedEq(TYPE_BITS), kind)]);
    let other_sockets = [
        vec![(0, Ne, unix), (0, Ne, four), (0, Ne, six)],
        vec![(0, Eq, unix), (1, MaskedEq(TYPE_BITS), libc::SOCK_DGRAM)],
        vec![(1, MaskedEq(TYPE_BITS), libc::SOCK_STREAM), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)],
    ];
    let pairs = [libc::SOCK_DGRAM, libc::SOCK_RAW].map(|kind| vec![(1, MaskedEq(TYPE_BITS), kind)]);
    let sends = [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)];
    let shared = [
        libc::SYS_shmget,
        libc::SYS_shmat,
        libc::SYS_shmctl,
        libc::SYS_msgget,
        libc::SYS_msgsnd,
        libc::SYS_msgrcv,
        libc::SYS_msgctl,
        libc::SYS_semget,
        libc::SYS_semop,
        libc::SYS_semtimedop,
        libc::SYS_semctl,
    ];
    let always = [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key]
        .into_iter()
        .chain(shared);
    let mut calls: Vec<Call> = always.map(|call| (call, Vec::new())).collect();
    calls.extend(sends.map(|(call, flags)| (call, vec![has_flag(flags, libc::MSG_FASTOPEN)])));
    calls.push((libc::SYS_socket, other_kinds.into_iter().chain(other_sockets).collect()));
    calls.push((libc::SYS_socketpair, pairs.into_iter().chain([vec![(0, Ne, unix)]]).collect()));
    calls
}

fn compile(calls: Vec<Call>, action: SeccompAction) -> Result<BpfProgram, BackendError> {
    let condition = |(argument, test, value): (u8, SeccompCmpOp, i32)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)
    };
    let rule = |group: Vec<_>| SeccompRule::new(group.into_iter().map(condition).collect::<Result<_, _>>()?);
    let rules =
        calls.into_iter().map(|(call, groups)| Ok((call, groups.into_iter().map(rule).collect::<Result<_, _>>()?)));
    SeccompFilter::new(
        rules.collect::<Result<BTreeMap<_, _>, BackendError>>()?,
        SeccompAction::Allow,
        action,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}

#[derive(Clone)]
pub struct Filters {
    closed: BpfProgram,
    telling: BpfProgram,
    /// In place of `telling`, where another program already listens to this one.
    silent: BpfProgram,
}

fn load(program: &BpfProgram, flags: libc::c_ulong) -> io::Result<i32> {
    let header = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: both crates' `sock_filter` have the kernel's layout, and the kernel only copies them during the call.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &header) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

impl Filters {
    pub fn new() -> Result<Self, BackendError> {
        let refusal = SeccompAction::Errno(libc::EACCES as u32);
        let step = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
        // The x32 calls have other numbers under the same architecture, and would pass every rule.
        let no_x32 = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JGE, 1, 1 << 30),
            step(libc::BPF_RET, 0, refusal.clone().into()),
        ];
        // The crate has no action that tells a listener, so one is compiled as a trace and changed.
        let mut telling = compile([network(), watched()].concat(), SeccompAction::Trace(0))?;
        let traces = telling
            .iter_mut()
            .filter(|step| u32::from(step.code) == libc::BPF_RET && step.k == libc::SECCOMP_RET_TRACE);
        traces.for_each(|step| step.k = libc::SECCOMP_RET_USER_NOTIF);
        Ok(Self {
            closed: no_x32.into_iter().chain(compile(closed(), refusal.clone())?).collect(),
            silent: compile(network(), refusal)?,
            telling,
        })
    }

    /// Binds this thread and what it starts. Returns the descriptor on which its calls are told, if there can be one.
    pub fn install(&self) -> io::Result<Option<OwnedFd>> {
        load(&self.closed, 0)?;
        match load(&self.telling, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) {
            // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
            Ok(listener) => Ok(Some(unsafe { OwnedFd::from_raw_fd(listener) })),
            Err(_) => load(&self.silent, 0).map(|_| None),
        }
    }
}

/// Some of the caller's memory. It may change at any moment, so it serves as evidence and never decides.
fn peek(call: &libc::seccomp_notif, argument: usize) -> Vec<u8> {
    let mut bytes = vec![0u8; 512];
    let ours = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
    let theirs = libc::iovec {
        iov_base: std::ptr::without_provenance_mut(call.data.args[argument] as usize),
        iov_len: bytes.len(),
    };
    // SAFETY: the kernel writes at most `iov_len` bytes to our buffer, and checks the other process's address itself.
    unsafe { libc::process_vm_readv(call.pid as i32, &ours, 1, &theirs, 1, 0) };
    bytes
}

fn text_at(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes))
}

fn address(bytes: &[u8]) -> String {
    let with_port = |ip: Result<IpAddr, _>| {
        ip.map_or_else(
            |_: std::array::TryFromSliceError| String::new(),
            |ip| SocketAddr::new(ip, u16::from_be_bytes([bytes[2], bytes[3]])).to_string(),
        )
    };
    match i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])) {
        libc::AF_INET => with_port(<[u8; 4]>::try_from(&bytes[4..8]).map(Into::into)),
        libc::AF_INET6 => with_port(<[u8; 16]>::try_from(&bytes[8..24]).map(Into::into)),
        libc::AF_UNIX if bytes[2] != 0 => text_at(&bytes[2..]).to_string_lossy().into(),
        _ => "a socket".into(),
    }
}

/// Takes one call from a listener that has one, and answers it as `decide` says.
pub fn answer(listener: BorrowedFd, decide: impl FnOnce(Wish) -> Reply) {
    let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
    let mut call = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
    // SAFETY: this request fills one `seccomp_notif`, which must be zeroed as it is.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } < 0 {
        return;
    }
    let number = i64::from(call.data.nr);
    let wish = match WRITES.iter().find(|(write, ..)| *write == number) {
        Some((_, path, _)) => Wish::Write(text_at(&peek(&call, *path)).into()),
        None if number == libc::SYS_clone => Wish::Fork,
        None if number == libc::SYS_listen => Wish::Listen,
        None if number == libc::SYS_connect => Wish::Connect(address(&peek(&call, 1))),
        None => Wish::Connect("a name server".into()),
    };
    let (error, flags) = match decide(wish) {
        Reply::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Reply::Refuse(error) => (-error, 0),
    };
    let mut reply = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails harmlessly if the caller has gone.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) };
}
