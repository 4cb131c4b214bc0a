//! The rules for a listing. The lengths are in bytes, and size the batches and pages.

use soroban_sdk::String;

use crate::{Error, Listing};

pub const MAX_NAME: usize = 48;
pub const MAX_ROLE: usize = 32;
pub const MAX_DESCRIPTION: usize = 200;
pub const MAX_ENDPOINT: usize = 256;
/// A million USDC, which keeps every score far from overflow.
pub const MAX_PRICE_MICRO: i64 = 1_000_000_000_000;

pub fn listing(listing: &Listing) -> Result<(), Error> {
    require(is_name(&listing.id), Error::InvalidId)?;
    require(is_name(&listing.capability), Error::InvalidCapability)?;
    require(fits(&listing.role, MAX_ROLE, is_role), Error::InvalidRole)?;
    require(
        fits(&listing.description, MAX_DESCRIPTION, is_one_line),
        Error::InvalidDescription,
    )?;
    require(
        fits(&listing.endpoint, MAX_ENDPOINT, is_http_url),
        Error::InvalidEndpoint,
    )?;
    price(listing.price_micro)
}

pub fn price(price_micro: i64) -> Result<(), Error> {
    require(
        (1..=MAX_PRICE_MICRO).contains(&price_micro),
        Error::InvalidPrice,
    )
}

/// Whether `text` can be an id or a capability.
pub fn is_name(text: &String) -> bool {
    fits(text, MAX_NAME, |name| {
        name.first().is_some_and(u8::is_ascii_lowercase)
            && name
                .iter()
                .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    })
}

pub fn require(holds: bool, otherwise: Error) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(otherwise)
    }
}

/// Whether `text` has at most `max` bytes and follows `rule`.
fn fits(text: &String, max: usize, rule: fn(&[u8]) -> bool) -> bool {
    let len = text.len() as usize;
    if len > max {
        return false;
    }
    let mut buffer = [0; MAX_ENDPOINT]; // The longest field.
    text.copy_into_slice(&mut buffer[..len]);
    rule(&buffer[..len])
}

fn is_role(role: &[u8]) -> bool {
    !role.is_empty() && role.iter().all(u8::is_ascii_alphanumeric)
}

fn is_one_line(text: &[u8]) -> bool {
    core::str::from_utf8(text).is_ok_and(|text| !text.chars().any(disturbs_layout))
}

/// Control characters, Unicode's line breaks, and the codes that reorder the text after them.
fn disturbs_layout(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A user name is refused: it would publish a password, or dress one host up as another.
fn is_http_url(url: &[u8]) -> bool {
    let after_scheme = url
        .strip_prefix(b"https://")
        .or_else(|| url.strip_prefix(b"http://"))
        .unwrap_or_default();
    let host = after_scheme
        .split(|b| matches!(b, b'/' | b'?' | b'#'))
        .next()
        .unwrap_or_default();
    !host.is_empty() && !host.contains(&b'@') && url.iter().all(u8::is_ascii_graphic)
}
