//! The processes of one job, wherever they have gone.

use rustix::process::{self, Pid, Signal, WaitOptions, WaitStatus};

use super::table;

pub struct Family {
    pub leader: Pid,
    pub status: Option<WaitStatus>,
    /// As the first process of a PID namespace we can signal all at once.
    owns_namespace: bool,
    is_gone: bool,
}

impl Family {
    pub fn new(leader: Pid, owns_namespace: bool) -> Self {
        Self { leader, status: None, owns_namespace, is_gone: false }
    }

    pub fn signal(&self, signal: Signal) {
        // The group of `Pid::INIT` is -1 to the kernel: every process but this one.
        _ = process::kill_process_group(if self.owns_namespace { Pid::INIT } else { self.leader }, signal);
        if !self.owns_namespace && !self.is_gone {
            let strays = table::descendants().into_iter().filter(|member| member.group != self.leader);
            strays.for_each(|member| _ = process::kill_process(member.id, signal));
        }
    }

    /// Orphans come to this process, so with no child left there is no process left.
    pub fn reap(&mut self) {
        loop {
            match process::wait(WaitOptions::NOHANG) {
                Ok(Some((id, status))) if id == self.leader => self.status = Some(status),
                Ok(Some(_)) => {}
                found => return self.is_gone = found.is_err(),
            }
        }
    }

    pub fn is_gone(&self) -> bool {
        self.is_gone
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        // Where orphans do not come to us, the group may outlive our children.
        self.signal(Signal::KILL);
        self.reap();
        // One may fork while the others are killed.
        while !self.is_gone {
            std::thread::sleep(std::time::Duration::from_millis(1));
            self.signal(Signal::KILL);
            self.reap();
        }
    }
}
