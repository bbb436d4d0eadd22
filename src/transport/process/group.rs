//! A server together with the processes that it starts. A launcher such as `npx` or `uvx` puts the real server in one.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::process::{Child, Command};

/// How long the servers have to end when the whole run is interrupted.
const TIME_TO_END: Duration = Duration::from_millis(300);

/// The id of each group's first process.
static RUNNING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn running() -> MutexGuard<'static, Vec<u32>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills all of its processes when it is dropped.
pub struct ProcessGroup {
    leader: u32,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        #[cfg(unix)]
        command.process_group(0);
        let mut running = running();
        let child = command.spawn()?;
        let leader = child.id().expect("it has not been waited for");
        running.push(leader);
        Ok((child, Self { leader }))
    }

    /// Asks the processes to end. A launcher such as `docker run` passes that on, which it cannot do once it is killed.
    pub fn terminate(&self) {
        platform::terminate(self.leader);
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let mut running = running();
        running.retain(|leader| *leader != self.leader);
        platform::kill(self.leader);
    }
}

/// Ends every server, for a process that is about to exit. No other can start while the result is held.
pub fn stop_all_servers() -> impl Sized {
    let running = running();
    for &leader in running.iter() {
        platform::terminate(leader);
        std::thread::sleep(TIME_TO_END);
        platform::kill(leader);
    }
    running
}

#[cfg(unix)]
mod platform {
    use rustix::process::{Pid, Signal, kill_process_group};

    pub fn terminate(leader: u32) {
        signal(leader, Signal::TERM);
    }

    pub fn kill(leader: u32) {
        signal(leader, Signal::KILL);
    }

    /// The call fails if the group has no process left, which is what we want anyway.
    fn signal(leader: u32, signal: Signal) {
        if let Some(group) = Pid::from_raw(leader.cast_signed()) {
            let _ = kill_process_group(group, signal);
        }
    }
}

#[cfg(not(unix))]
mod platform {
    /// Windows has no gentler way to end a console program's tree, and finds the tree only while its root runs.
    pub fn terminate(leader: u32) {
        let _ = std::process::Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }

    /// The child is killed through its own handle. Its id may be another process's by now.
    pub fn kill(_leader: u32) {}
}
