//! Fetches the files that OpenAPI documents refer to, one level of references in each round.

use std::sync::Arc;

use foldhash::HashMap;
use url::Url;

use super::SiteBuilder;
use super::fetch::ReadMode;
use crate::document::{Language, Node};
use crate::site::artifact::ArtifactKind;
use crate::site::artifact::openapi::{OpenApi, Resolver};
use crate::site::{Fetched, FetchedDocument};

const ACCEPT: &str = "application/json, application/yaml;q=0.9, */*;q=0.1";

/// The files that the documents of one site have referred to so far.
struct ReferencedFiles {
    /// Each file by the URL that served it.
    parsed: HashMap<Url, FetchedDocument>,
    /// A file is walked once for each document that refers to it, so all the documents share this many values.
    values_left: usize,
}

/// The identity of a document's root, and its URL if its references depend on that.
type DocumentKey = ((usize, u32), Option<Url>);

impl SiteBuilder<'_> {
    pub(super) async fn read_openapi_documents(&mut self) {
        let mut files =
            ReferencedFiles { parsed: HashMap::default(), values_left: 2 * self.options.limits.max_nodes() };
        let mut known: HashMap<DocumentKey, Arc<OpenApi>> = HashMap::default();
        for index in 0..self.site.artifacts.len() {
            let artifact = &self.site.artifacts[index];
            if artifact.kind != ArtifactKind::OpenApi {
                continue;
            }
            let Some(root) = artifact.root_of_kind().filter(|&root| OpenApi::is_root(root)) else { continue };
            let anywhere = (root.identity(), None);
            let here = (root.identity(), artifact.fetched().map(|fetched| fetched.final_url().clone()));
            let api = match known.get(&anywhere).or(known.get(&here)) {
                Some(api) => api.clone(),
                None => {
                    let resolver = Resolver::new(root, artifact.fetched().map(|fetched| &**fetched));
                    Arc::new(self.follow_references(resolver, &mut files).await)
                }
            };
            known.insert(if api.is_self_contained() { anywhere } else { here }, api.clone());
            self.site.artifacts[index].openapi = Some(api);
        }
    }

    async fn follow_references(&mut self, mut resolver: Resolver, files: &mut ReferencedFiles) -> OpenApi {
        loop {
            let wanted = resolver.wanted_files();
            if wanted.is_empty() || files.values_left == 0 {
                return resolver.finish();
            }
            let answers = self.fetcher.get_all(wanted.iter().map(|url| (url, ReadMode::Whole, ACCEPT)).collect()).await;
            for (url, fetched) in wanted.into_iter().zip(answers) {
                let file = self.parse_referenced_file(fetched, files);
                files.values_left = files.values_left.saturating_sub(file.root().map_or(1, Node::document_size));
                self.site.referenced.insert(url.clone(), file.clone());
                resolver.add_file(url, file);
            }
        }
    }

    /// Files with the same bytes are parsed apart, because the same relative reference means something else in each.
    fn parse_referenced_file(&self, fetched: Arc<Fetched>, files: &mut ReferencedFiles) -> FetchedDocument {
        if let Some(known) = files.parsed.get(fetched.final_url()) {
            return FetchedDocument { fetched, document: known.document.clone() };
        }
        // A small YAML file may well start with a brace.
        let is_yaml = [".yaml", ".yml"].iter().any(|extension| fetched.url.path().ends_with(extension));
        let language = |body: &[u8]| if is_yaml { Some(Language::Yaml) } else { ArtifactKind::OpenApi.language(body) };
        let file = FetchedDocument { document: self.documents.load_unshared(&fetched, language), fetched };
        files.parsed.insert(file.fetched.final_url().clone(), file.clone());
        file
    }
}
