//! Ctrl-C, which ends the process whatever it is busy with, but never in the middle of replacing a file.

use std::io::Write;
use std::sync::{Once, mpsc};
use std::time::Duration;

use crate::files;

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
                exit_cleanly();
            }
        });
    });
}

fn exit_cleanly() {
    let _writes_paused = files::pause_writes();
    let (sender, receiver) = mpsc::channel();
    let _ =
        std::thread::Builder::new().spawn(move || sender.send(writeln!(std::io::stderr(), "\ninterrupted").is_ok()));
    let _ = receiver.recv_timeout(MESSAGE_TIMEOUT);
    std::process::exit(INTERRUPTED);
}
