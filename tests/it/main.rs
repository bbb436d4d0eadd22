//! The product as its users run it, against a publisher on loopback.

#[cfg(unix)]
mod action;
mod architecture;
mod artifacts;
mod baselines;
mod calls;
mod checkouts;
mod clients;
mod command_line;
mod deploys;
mod discovery;
mod docs;
mod documents;
mod escaping;
#[cfg(unix)]
mod files;
mod harmless_edits;
mod hosts;
mod init;
mod library;
mod limits;
mod masking;
mod mcp;
mod network;
mod openapi;
mod probe_files;
mod publisher;
mod releases;
mod repairs;
mod reports;
mod requirements;
mod rule_pages;
mod services;
mod signer;
mod soundness;
mod standard_paths;
mod support;
mod suppression;
mod tools;
mod trust;
mod try_command;
mod unchecked;
mod upstream;
