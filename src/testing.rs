//! Lets this project's own tests lint in their process, on the memory transport. None of it is a stable interface.

pub use crate::cli::lint_in_memory;
pub use crate::parallel::STACK_SIZE;
pub use crate::transport::{Body, CertificateValidity, Failure, MemoryTransport, Reply, Request, TlsFault};
