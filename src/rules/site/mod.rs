//! Rules about the site as a whole: reaching it, its pointers, how it serves, and whether its catalogs agree.

mod consistency;
pub mod deploy;
mod nesting;
mod pointers;
mod reach;
mod robots;
pub mod serving;

use super::{Context, Findings};
use crate::site::{Form, Start};

pub fn check(cx: &Context, out: &mut Findings) {
    reach::limits(cx, out);
    match &cx.site.start {
        Start::Site(base) => {
            let is_down = reach::site(cx, out);
            pointers::check(cx, base, is_down, out);
            reach::no_catalog(cx, out);
            robots::check(cx, out);
        }
        Start::CatalogUrl(url) => reach::catalog_url(cx, url, out),
        Start::File => {}
    }
    for catalog in
        cx.site.catalogs.iter().filter(|catalog| catalog.is_readable() && matches!(catalog.form, Form::Document))
    {
        for fetched in &catalog.served {
            serving::redirects(cx, fetched, &fetched.place(), out);
            serving::content_type(fetched, &catalog.document, "catalog", out);
            serving::cors(fetched, &catalog.document, "catalog", out);
        }
    }
    serving::unknown_headers(cx, out);
    consistency::check(cx.site, out);
    nesting::check(cx.site, out);
}
