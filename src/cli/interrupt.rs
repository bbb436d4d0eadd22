//! Ctrl-C, which ends the process whatever it is busy with, but never in the middle of replacing a file, and
//! never before the servers that it started.

use std::io::Write;
use std::sync::{Once, mpsc};
use std::time::Duration;

use crate::{files, transport};

const INTERRUPTED: i32 = 130;
/// How long to wait for the last message, since standard error may be a pipe that no one reads.
const MESSAGE_TIMEOUT: Duration = Duration::from_millis(200);

/// Waits for the signal on a thread of its own, so that no other work can hold it up. If that thread cannot start, the
/// signal has its usual effect.
pub fn watch() {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        let _ = std::thread::Builder::new().spawn(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build();
            if runtime.and_then(|runtime| runtime.block_on(tokio::signal::ctrl_c())).is_ok() {
                exit_cleanly(INTERRUPTED);
            }
        });
    });
}

/// Does the same for the signals of a cancelled job and a closed terminal, which would not reach a server that we start.
/// The handlers are in place when it returns.
#[cfg(unix)]
pub fn watch_termination() {
    use tokio::signal::unix::{SignalKind, signal};

    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else { return };
        let Ok(mut signals) = runtime.block_on(async { signal(kind) }) else { return };
        let _ = std::thread::Builder::new().spawn(move || {
            runtime.block_on(signals.recv());
            // A shell reports death by a signal in the same way.
            exit_cleanly(128 + kind.as_raw_value());
        });
    }
}

/// On Windows, the console passes such events to our servers too.
#[cfg(not(unix))]
pub fn watch_termination() {}

fn exit_cleanly(status: i32) {
    let _servers_stopped = transport::stop_all_servers();
    let _writes_paused = files::pause_writes();
    let (sender, receiver) = mpsc::channel();
    let _ =
        std::thread::Builder::new().spawn(move || sender.send(writeln!(std::io::stderr(), "\ninterrupted").is_ok()));
    let _ = receiver.recv_timeout(MESSAGE_TIMEOUT);
    std::process::exit(status);
}
