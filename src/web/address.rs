//! Which addresses are globally routable, after the IANA special-purpose registries.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

/// Who can reach an IP address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressClass {
    Public,
    Private,
    /// Link-local, and the other places where clouds serve instance credentials.
    LinkLocal,
}

/// The first match decides.
const RANGES: [(AddressClass, &[&str]); 4] = [
    (
        AddressClass::LinkLocal,
        &["169.254.0.0/16", "fe80::/10", "fd00:ec2::254/128", "100.100.100.200/32", "168.63.129.16/32"],
    ),
    (
        AddressClass::Private,
        &[
            "0.0.0.0/8",
            "10.0.0.0/8",
            "100.64.0.0/10",
            "127.0.0.0/8",
            "172.16.0.0/12",
            "192.0.0.0/24",
            "192.0.2.0/24",
            "192.88.99.0/24",
            "192.168.0.0/16",
            "198.18.0.0/15",
            "198.51.100.0/24",
            "203.0.113.0/24",
            "224.0.0.0/3",
            "2001::/23",
            "2001:db8::/32",
            "3fff::/20",
        ],
    ),
    (AddressClass::Public, &["0.0.0.0/0", "2000::/3"]),
    (AddressClass::Private, &["::/0"]),
];

static NETWORKS: LazyLock<Vec<(IpNet, AddressClass)>> = LazyLock::new(|| {
    let ranges = RANGES.iter().flat_map(|(class, ranges)| ranges.iter().map(move |range| (range, *class)));
    ranges.map(|(range, class)| (range.parse().expect("a valid range"), class)).collect()
});

/// The IPv4 address that a mapped, NAT64 or 6to4 address leads to. Any other address is given back as it is.
fn embedded_ipv4(address: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = address else { return address };
    match v6.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

pub fn classify(address: IpAddr) -> AddressClass {
    let address = embedded_ipv4(address);
    NETWORKS.iter().find(|(network, _)| network.contains(&address)).map_or(AddressClass::Private, |(_, class)| *class)
}

/// Whether an address may be dialled without `--allow-private`, given those that the user named.
pub fn is_permitted(address: IpAddr, trusted: &[IpAddr]) -> bool {
    match classify(address) {
        AddressClass::Public => true,
        AddressClass::Private => trusted.iter().any(|other| other.to_canonical() == address.to_canonical()),
        AddressClass::LinkLocal => false,
    }
}

/// A target's own addresses are trusted only if none of them is public.
pub fn trusted_for_target(addresses: &[IpAddr]) -> &[IpAddr] {
    if addresses.iter().any(|&address| classify(address) == AddressClass::Public) { &[] } else { addresses }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn every_spelling_has_its_class() {
        for (class, addresses) in [
            (
                AddressClass::Public,
                "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::",
            ),
            (
                AddressClass::Private,
                "0.0.0.0 127.0.0.2 10.1.2.3 172.31.0.1 100.64.0.1 198.18.0.1 203.0.113.9 224.0.0.1 255.255.255.255",
            ),
            (
                AddressClass::Private,
                ":: ::1 ::7f00:1 ::ffff:127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:c0a8:1:: fd12::1 fec0::1 ff02::1 2001::1 2001:db8::1",
            ),
            (AddressClass::LinkLocal, "169.254.0.9 fe80::1 ::ffff:169.254.0.9 64:ff9b::a9fe:9"),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(classify(ip(address)), class, "{address}");
            }
        }
    }

    #[test]
    fn trust_covers_one_private_address_and_never_a_link_local_one() {
        let trusted = [ip("10.0.0.1"), ip("169.254.0.9")];
        assert!(is_permitted(ip("10.0.0.1"), &trusted));
        assert!(!is_permitted(ip("10.0.0.2"), &trusted) && !is_permitted(ip("169.254.0.9"), &trusted));
        assert!(trusted_for_target(&[ip("10.0.0.1"), ip("8.8.8.8")]).is_empty());
    }
}
