//! Builds the file system that a confined case sees, and moves into it.

use std::ffi::CString;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::CWD;
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, UnmountFlags};

use super::namespaces::read_only_tree;
use crate::process::gauge::MAX_FILES;
use crate::sandbox::protocol::{SetupError, Spec, cannot};
use crate::sandbox::view::{DEVICES, SYSTEM};
use crate::sandbox::workspace;

/// Where the new root is put together. What lies below it on the host is cloned before it is covered.
const STAGE: &str = "/tmp";

fn staged(path: impl AsRef<Path>) -> PathBuf {
    workspace::below(Path::new(STAGE), path.as_ref())
}

pub fn build(spec: &Spec) -> Result<(), SetupError> {
    stage(spec).map_err(cannot("mount the sandbox's folders"))?;
    workspace::furnish(spec, Path::new(STAGE))?;
    mount_proc(spec.limits.tasks()).map_err(cannot("mount /proc"))?;
    move_in(spec).map_err(cannot("enter the sandbox's root"))
}

fn attach(tree: &OwnedFd, target: &Path) -> io::Result<()> {
    let is_folder = rustix::fs::FileType::from_raw_mode(rustix::fs::fstat(tree)?.st_mode).is_dir();
    if !target.exists() {
        fs::create_dir_all(if is_folder { target } else { target.parent().unwrap_or(target) })?;
        if !is_folder {
            fs::File::create(target)?;
        }
    }
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_SYMLINKS;
    Ok(mount::move_mount(tree, "", CWD, target, flags)?)
}

fn stage(spec: &Spec) -> io::Result<()> {
    let (view, options) =
        (&spec.view, CString::new(format!("size={},nr_inodes={MAX_FILES},mode=755", spec.limits.disk_bytes()))?);
    let private_folder = |path: &Path| {
        fs::create_dir_all(path)?;
        io::Result::Ok(mount::mount("tmpfs", path, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, &*options)?)
    };
    mount::mount_change("/", MountPropagationFlags::REC | MountPropagationFlags::PRIVATE)?;
    let (links, folders): (Vec<_>, Vec<_>) =
        SYSTEM.iter().map(Path::new).filter(|path| path.exists()).partition(|path| path.is_symlink());
    let own = folders.into_iter().chain(DEVICES.iter().map(Path::new)).map(|path| (path, path));
    let shown = own.chain(view.shown.iter().map(|(source, target)| (source.as_path(), target.as_path())));
    let trees: Vec<_> =
        shown.map(|(source, target)| Ok((read_only_tree(source)?, target))).collect::<io::Result<_>>()?;
    // The skill is copied from the current folder, which stays reachable when the stage covers it.
    std::env::set_current_dir(&view.source)?;
    for folder in [Path::new("/"), Path::new("/tmp"), Path::new("/dev/shm"), &view.home] {
        private_folder(&staged(folder))?;
    }
    for link in links {
        symlink(link.read_link()?, staged(link))?;
    }
    trees.iter().try_for_each(|(tree, target)| attach(tree, &staged(target)))?;
    private_folder(&staged(&view.skill))?;
    fs::create_dir_all(staged("/var"))?;
    fs::create_dir(staged("/dev/pts"))?;
    // Only programs that open a terminal of their own need this.
    _ = mount::mount("devpts", staged("/dev/pts"), "devpts", MountFlags::NOSUID, c"newinstance,ptmxmode=0666");
    let descriptors = [("stdin", "/proc/self/fd/0"), ("stdout", "/proc/self/fd/1"), ("stderr", "/proc/self/fd/2")];
    for (name, target) in descriptors.into_iter().chain([("fd", "/proc/self/fd"), ("ptmx", "pts/ptmx")]) {
        symlink(target, staged("/dev").join(name))?;
    }
    symlink("/tmp", staged("/var/tmp")).or_else(|error| if staged("/var/tmp").exists() { Ok(()) } else { Err(error) })
}

fn mount_proc(tasks: u64) -> io::Result<()> {
    let (proc, flags) = (staged("/proc"), MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC);
    fs::create_dir(&proc)?;
    mount::mount("proc", &proc, "proc", flags, None)?;
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let version: Vec<u32> = release.split(['.', '-']).take(2).map_while(|part| part.parse().ok()).collect();
    // Before 6.14 this setting is the whole machine's.
    if version.as_slice() >= [6, 14].as_slice() {
        _ = fs::write(proc.join("sys/kernel/pid_max"), tasks.to_string());
    }
    // Root may write `core_pattern` and its like without any capability.
    Ok(mount::mount_remount(&proc, flags | MountFlags::BIND | MountFlags::RDONLY, "")?)
}

fn move_in(spec: &Spec) -> io::Result<()> {
    std::env::set_current_dir(STAGE)?;
    rustix::process::pivot_root(".", ".")?;
    mount::unmount(".", UnmountFlags::DETACH)?;
    std::env::set_current_dir("/")?;
    // From here on, links resolve inside the sandbox.
    let covers = spec.view.tools.join("covers");
    fs::create_dir_all(covers.join("folder"))?;
    fs::write(covers.join("file"), "")?;
    let hosts = format!("127.0.0.1 localhost sandbox\n::1 localhost\n{}", spec.hosts);
    let names = "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n";
    for (name, content) in
        [("hosts", hosts.as_str()), ("resolv.conf", "nameserver 127.0.0.1\n"), ("nsswitch.conf", names)]
    {
        fs::write(covers.join(name), content)?;
        cover(&Path::new("/etc").join(name), &covers.join(name))?;
    }
    for path in &spec.view.hidden {
        cover(path, &covers.join(if path.is_dir() { "folder" } else { "file" }))?;
    }
    Ok(mount::mount_remount("/", MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV, "")?)
}

fn cover(path: &Path, with: &Path) -> io::Result<()> {
    if path.exists() { attach(&read_only_tree(with)?, path) } else { Ok(()) }
}
