//! The pages of code hosts such as GitHub, which display a repository or a file and are not that file.

use url::Url;

/// Each host, with what follows `owner/repository/` on its pages for a file or a folder.
const PAGES: [(&str, &[&str]); 5] = [
    ("github.com", &["blob/", "tree/"]),
    ("gitlab.com", &["-/blob/", "-/tree/"]),
    ("bitbucket.org", &["src/"]),
    ("codeberg.org", &["src/"]),
    ("huggingface.co", &["blob/", "tree/"]),
];

/// Whether a URL is a code host's, and so cannot be a file of the publisher's own site.
pub fn is_on_code_host(url: &str) -> bool {
    let host = url.split('/').nth(2).unwrap_or_default();
    host == "raw.githubusercontent.com" || PAGES.iter().any(|(known, _)| host == *known)
}

/// Whether a URL is plainly the page of a repository, or of a file or folder in one.
pub fn is_repository_page(url: &str) -> bool {
    let Some((_, address)) = url.split_once("://") else { return false };
    let Some((host, rest)) = address.trim_start_matches("www.").split_once('/') else { return false };
    let Some((_, pages)) = PAGES.iter().find(|(known, _)| host.eq_ignore_ascii_case(known)) else { return false };
    // With `?raw=true`, GitHub redirects from the page to the file.
    if rest.contains("?raw=") || rest.contains("&raw=") {
        return false;
    }
    let path = rest.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    // GitLab's groups nest, so `/-/` marks the end of the repository's name.
    if pages.iter().any(|page| page.starts_with("-/") && path.contains(&format!("/{page}"))) {
        return true;
    }
    match path.splitn(3, '/').collect::<Vec<_>>()[..] {
        // On the other hosts, two segments can also be an API's path or a file.
        [_owner, _repository] => host.eq_ignore_ascii_case("github.com"),
        [_owner, _repository, inside] => pages.iter().any(|page| inside.starts_with(page)),
        _ => false,
    }
}

/// The URL of the raw file that a `/blob/` page displays.
pub fn raw_file(page: &Url) -> Option<String> {
    let (repository, file) = split_at_marker(page, "/blob/")?;
    raw_url(page, repository, file)
}

/// The URL of the raw file with this name, in the folder that a `/tree/` page displays.
pub fn raw_file_in_folder(page: &Url, name: &str) -> Option<String> {
    let (repository, folder) = split_at_marker(page, "/tree/")?;
    raw_url(page, repository, &format!("{}/{name}", folder.trim_end_matches('/')))
}

/// The parts of a page's path before and after a marker such as `/blob/`.
fn split_at_marker<'u>(page: &'u Url, marker: &str) -> Option<(&'u str, &'u str)> {
    let path = page.path();
    // An owner or a repository can have the marker's name, so a marker after those two is preferred.
    let after_repository = path.match_indices('/').nth(2).map_or(0, |(slash, _)| slash);
    let start = path[after_repository..].find(marker).map(|found| after_repository + found).or(path.find(marker))?;
    Some((&path[..start], &path[start + marker.len()..]))
}

fn raw_url(page: &Url, repository: &str, file: &str) -> Option<String> {
    Some(match page.host_str()? {
        "github.com" | "www.github.com" => format!("https://raw.githubusercontent.com{repository}/{file}"),
        _ => format!("{}{repository}/raw/{file}", page.origin().ascii_serialization()),
    })
}
