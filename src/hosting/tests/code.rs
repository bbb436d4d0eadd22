//! What is read, as text, of the code that may answer a URL.

use super::*;

#[test]
fn middleware_hides_only_what_its_literal_matcher_matches() {
    let next = |config: &str| {
        let source = format!("export default () => {{}}\nexport const config: Config = {config}\n");
        Repository::with("next.config.js public/a").and("src/middleware.ts", source)
    };
    let confined = "/account/a.json ? middleware.ts\n/card.json 404";
    next("{ matcher: '/account/:path*' }").serves("public", confined);
    next("{ runtime: 'edge', matcher: [{ source: \"/account/(.*)\", locale: false }, `/b`,] }")
        .serves("public", confined);
    next("{ matcher: [/* it's all but files */ '/((?!api|.*\\\\..*).*)'] }")
        .serves("public", "/about ? middleware.ts\n/card.json 404");
    for computed in
        ["{ matcher: paths }", "{ matcher: ['/a', ...more] }", "{ matcher: [`/${a}`] }", "{ // matcher: '/a'\n}"]
    {
        next(computed).serves("public", "/card.json ? middleware.ts");
    }
}

#[test]
fn on_vercel_a_file_outside_the_matcher_keeps_its_headers() {
    let site = Repository::with("vercel.toml dist/account/a.json dist/b.json")
        .and("middleware.js", "export const config = { matcher: ['/account/:path*'] }");
    assert_eq!(["/account/a.json", "/b.json"].map(|path| site.cors("dist", path)), ["?", "*"]);
}

#[test]
fn literal_rewrites_hide_only_their_sources() {
    let next =
        |config: &str| Repository::with("public/a").and("next.config.mjs", format!("export default {{ {config} }}"));
    next("async rewrites() { return [{ source: '/a.json', destination: url }] }, redirects: async () => []")
        .serves("public", "/a.json ? next.config.mjs answers\n/b.json 404");
    for computed in ["rewrites: () => load()", "rewrites: () => [{ source: '/a' }].concat(more)", "redirects"] {
        next(computed).serves("public", "/b.json ? next.config.mjs may answer");
    }
}

#[test]
fn astros_literal_redirects_hide_only_their_sources() {
    let astro =
        |value: &str| Repository::with("public/a").and("astro.config.mjs", format!("({{ redirects: {value} }})"));
    astro("{ '/old/[...rest]': '/new/[...rest]' }").serves("public", "/old/a.json ? astro.config\n/a.json 404");
    astro("{ ...moved }").serves("public", "/a.json ? astro.config");
}

#[test]
fn a_route_in_a_server_answers_for_the_catalog() {
    for (file, source) in [
        ("app/main.py", "@app.get(\"/.well-known/ard.json\")\ndef catalog(): ..."),
        ("shop/urls.py", "urlpatterns = [path('.well-known/ard.json', views.catalog)]"),
        ("shop/urls.py", r#"re_path(r"^\.well-known/ard\.json$", catalog)"#),
        ("server.js", "app.get(['/a', '/.well-known/ard.json'], (request, response) => {})"),
        ("src/index.ts", "if (url.pathname === `/.well-known/ard.json`) {}"),
    ] {
        Repository::with("").and(file, source).serves("", &format!("{ARD} ? {file} answers\n/other.json 404"));
    }
    for (file, source) in [
        ("client.py", "requests.get('/.well-known/ard.json')"),
        ("client.js", "axios.get('/.well-known/ard.json', { headers })"),
        ("head.tsx", "<link rel=\"ard\" href=\"/.well-known/ard.json\" />"),
        ("server.js", "app.get('*', page); app.get('/:a/:b', page)"),
        ("server.test.js", "mock.get('/.well-known/ard.json', handler)"),
    ] {
        Repository::with("").and(file, source).serves("", &format!("{ARD} 404"));
    }
}

#[test]
fn a_server_beside_a_static_site_hides_nothing() {
    let site = Repository::with(&format!("public{ARD}")).and("api/main.py", "app = FastAPI()");
    site.serves("", "/openapi.json ? main.py");
    site.and("netlify.toml", "[build]\npublish = 'public'").serves("", "/openapi.json 404");
}

#[test]
fn a_comment_or_a_message_about_redirects_hides_nothing() {
    for (config, source) in [
        ("next.config.js", "// The redirects are set in the dashboard.\nmodule.exports = {}"),
        ("astro.config.mjs", "logger.info(`_redirects: ${count} rules`); export default {}"),
    ] {
        Repository::with("public/a").and(config, source).serves("public", "/card.json 404");
    }
}
