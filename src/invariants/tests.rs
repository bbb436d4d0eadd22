use fastrand::Rng;

use super::generate::{mutated, text};
use super::*;

fn holds_when_damaged(invariant: fn(&[u8]), sample: &str) {
    let mut rng = Rng::with_seed(3);
    for _ in 0..3_000 {
        invariant(&mutated(&mut rng, sample));
        invariant(text(&mut rng).as_bytes());
    }
}

#[test]
fn links_survive_any_quoted_parameter() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..1_000 {
        let title = text(&mut rng).replace('\\', "\\\\").replace('"', "\\\"");
        let header = format!("</a,b;c>; title=\"{title}\"; REL=\"next ard\" , <d>;rel=ard;rel=ignored");
        let links: Vec<_> = link_header::parse(&header).map(|link| (&header[link.target], link.relations)).collect();
        assert_eq!(links, [("/a,b;c", "next ard".into()), ("d", "ard".into())], "{header}");
    }
    holds_when_damaged(link_header, r#"<https://a.test/x>; rel="ard next"; title="a, \"b\"", </y>;rel=ard"#);
}

#[test]
fn an_agentmap_line_is_found_whatever_surrounds_it() {
    let mut rng = Rng::with_seed(5);
    for _ in 0..1_000 {
        let end = ["\n", "\r\n", "\r"][rng.usize(..3)];
        let file = format!("{}{end} Agentmap\t: https://a.test/x #{}{end}", text(&mut rng), text(&mut rng));
        assert!(robots::lines(&file).any(|line| (line.key, line.value) == ("Agentmap", "https://a.test/x")), "{file}");
    }
    holds_when_damaged(robots, "User-agent: *\r\nDisallow:\nAgentmap: https://a.test/x # here\n");
}

#[test]
fn urns_agree_with_the_specs_patterns() {
    for sample in ["a.test:x", "a.test:caf%C3%A9/x:kind", "a-b.test:one:two:three"] {
        holds_when_damaged(urn, sample);
    }
}

#[test]
fn txt_values_give_their_url_in_every_spelling() {
    for value in ["url=@", "\"url=@\"", "v=ard1; URL = @; ttl=1", "url=\"@\"", " @ "] {
        assert_eq!(dns::url_in_txt(&value.replace('@', "https://a.test/x")), Some("https://a.test/x"), "{value}");
    }
    assert_eq!(["v=spf1 -all", "curl=x", ""].map(dns::url_in_txt), [None; 3]);
    holds_when_damaged(txt, "v=1; url=https://a.test/x; y=\"z\"");
}
