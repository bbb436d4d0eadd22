//! `ard-lint init`: takes a site from nothing to discoverable, and keeps its catalog in step.

mod messages;

use tokio::runtime::Handle;
use url::Url;

use super::args::InitArgs;
use super::{CommandError, CommandResult, Status, config, diff, print, print_and_pass, tell};
use crate::author::Change;
use crate::author::init::{self, Request};
use crate::engine::Engine;
use crate::hosting::{Deployment, FolderPurpose, HostingOptions, Overlay};
use crate::secrets::Secrets;
use crate::target::web_address;
use crate::text::printable;
use crate::web::hosts;

pub fn run(mut args: InitArgs, runtime: &Handle) -> CommandResult {
    let policy = config::load(&mut args.settings)?;
    let engine = runtime.block_on(Engine::new(args.settings.options()?, policy).signed_in())?;
    let options = &engine.options;
    let domain = options.public_address.as_ref().and_then(Url::host_str).map(String::from);
    let hosting_options = HostingOptions { host: options.host, purpose: FolderPurpose::Edit, domain };
    let deployment = Deployment::open(&args.directory, &hosting_options, Overlay::default())?;
    let base = public_address(options.public_address.clone(), &deployment)?;
    if let Some(choice) = deployment.choice() {
        tell(&format!("editing {choice}"));
    }
    if let Some(source) = deployment.source_folder() {
        tell(&format!("warning: the next build will undo this; to make it last, run init on {}", source.display()));
    }

    let secrets = Secrets::new(options.secrets.iter().map(String::as_str));
    let sources = runtime.block_on(engine.read_sources(&args.from, &deployment.folder(), &base));
    let mut request = Request {
        project: &args.directory,
        deployment: &deployment,
        base: &base,
        sources: sources.map_err(|error| format!("{}; nothing was written", secrets.mask(&error.to_string())))?,
        cards_elsewhere: Default::default(),
        limits: &options.limits,
        mask: &|text| secrets.mask_data(text).into(),
    };
    request.cards_elsewhere =
        runtime.block_on(engine.read_cards(init::cards_elsewhere(&request)?, &request.sources))?;
    let plan = init::plan(&request)?;
    for note in &plan.notes {
        tell(&secrets.mask(&messages::describe_note(note)));
    }
    if plan.lists_nothing {
        tell(&messages::nothing_found(&deployment.folder()));
        return Ok(Status::Failed);
    }
    if args.diff {
        diff::show(&plan.changes, &secrets)?;
        return Ok(Status::passed_if(plan.changes.is_empty()));
    }
    Change::write_all(&plan.changes, |change| {
        // A failure to print must not stop the writing halfway.
        let _ = print(&format!("wrote {}\n", printable(&change.name)));
    })?;
    print_and_pass(&messages::next_steps(&plan, &request))
}

fn public_address(given: Option<Url>, deployment: &Deployment) -> Result<Url, CommandError> {
    let from_cname = || web_address(&deployment.domain()?).ok();
    let base = given.or_else(from_cname).ok_or("name the site's public domain with --as, as in `--as example.com`")?;
    let host = base.host_str().unwrap_or_default();
    match hosts::publisher_fault(host) {
        Some(cause) => Err(format!("--as needs the site's public domain, and {host} {cause}").into()),
        None => Ok(base),
    }
}
